/* Only section headers say where .eh_frame is, and the file may be gone. But it lies near the end
 * of the constants, and an entry is unmistakable: it names an earlier CIE and the module's code. */
#include "runtime/os/linux/modules/dynamic.h"

#include "runtime/util/sort.h"

enum { LARGEST_ENTRY = 256 << 10, SMALLEST_CIE = 16 };

struct entry {
    uint32_t length, to_cie;
    int32_t to_function; /* from this field */
    uint32_t function_size;
};

/* As in .eh_frame_hdr, but from the start of the segment. */
struct row {
    int32_t function, entry;
};

static bool is_cie(uintptr_t address) {
    const char *bytes = (const char *)address;
    return address % 4 == 0 && ((const uint32_t *)address)[1] == 0 &&
           (bytes[8] == 1 || bytes[8] == 3) && bytes[9] == 'z';
}

/* 0 unless there is an entry at the address. */
static uintptr_t function_of(uintptr_t address, const struct os_module_facts *facts) {
    const struct entry *entry = (const struct entry *)address;
    struct address_range segment = facts->unwind_range;
    uintptr_t cie = (uintptr_t)&entry->to_cie - entry->to_cie;
    uintptr_t function = (uintptr_t)&entry->to_function + (intptr_t)entry->to_function;
    bool is_entry = entry->length >= sizeof *entry - 4 && entry->to_cie > SMALLEST_CIE &&
                    range_holds(segment, address + 3 + entry->length) &&
                    range_holds(segment, cie) && is_cie(cie) &&
                    range_holds(facts->extent, function);
    return is_entry ? function : 0;
}

/* Returns how many there are. `rows` may be NULL. */
static size_t list_entries(const struct os_module_facts *facts, struct row *rows) {
    uintptr_t start = facts->unwind_range.start;
    uintptr_t last_found = 0;
    size_t count = 0;
    for (uintptr_t at = (start + facts->unwind_range.size - sizeof(struct entry)) & ~(uintptr_t)3;
         at > start && at + LARGEST_ENTRY > last_found; at -= 4) {
        uintptr_t function = function_of(at, facts);
        if (!function) continue;
        if (rows) rows[count] = (struct row){(int32_t)(function - start), (int32_t)(at - start)};
        count++;
        last_found = at;
    }
    return count;
}

void make_unwind_table(struct segments segments, uintptr_t bias, os_allocator *allocate,
                       struct os_module_facts *facts) {
    for (const ElfW(Phdr) *load = segments.items; load < segments.items + segments.count; load++)
        if (load->p_type == PT_LOAD && (load->p_flags & (PF_R | PF_W)) == PF_R)
            facts->unwind_range = (struct address_range){bias + load->p_vaddr, load->p_filesz};
    size_t count = facts->unwind_range.size ? list_entries(facts, NULL) : 0;
    struct row *rows = count ? allocate(count * sizeof *rows) : NULL;
    if (!rows) return;
    list_entries(facts, rows);
    SORT_BY(rows, count, function)
    facts->unwind_index = facts->unwind_range.start;
    facts->unwind_table = (struct address_range){(uintptr_t)rows, count * sizeof *rows};
}
