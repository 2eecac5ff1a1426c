/* The module that holds an address, where the C library has no _dl_find_object. dl_iterate_phdr
 * takes a lock that a signal may have interrupted, or that a fork has left held. So the loader's
 * list is read with none; only its records are, as they outlast what they describe. */
#include "runtime/os/linux/modules/module_list.h"

#include <string.h>
#include <sys/auxv.h>

#include "runtime/os/linux/libc.h"
#include "runtime/os/linux/modules/dynamic.h"
#include "runtime/os/space.h"

enum { RECORD_WORDS = 160, MAX_MODULES = 1 << 16, MAX_ATTEMPTS = 100, HINT_BITS = 8 };

/* Where a record's private part has the start of the module, and then its end or its size. */
static size_t span_word;
static bool span_has_size;
static const struct link_map *last_permanent;
/* musl gives its record no span. */
static const struct link_map *vdso;
static struct address_range vdso_extent;
static const struct link_map *hints[1 << HINT_BITS];

static void find_vdso(void) {
    uintptr_t start = getauxval(AT_SYSINFO_EHDR);
    if (!start) return;
    const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)start;
    const ElfW(Phdr) *segments = (const ElfW(Phdr) *)(start + header->e_phoff);
    for (size_t i = 0; i < header->e_phnum; i++)
        if (segments[i].p_type == PT_LOAD)
            vdso_extent = (struct address_range){start, segments[i].p_memsz};
    for (vdso = first_module(); vdso && !range_holds(vdso_extent, (uintptr_t)vdso->l_ld);)
        vdso = vdso->l_next;
}

bool module_list_start(const struct link_map *own, const struct link_map *last_at_start) {
    struct address_range extent = os_runtime_extent();
    size_t whole_pages = round_up(extent.size, os_page_size());
    const uintptr_t *words = (const uintptr_t *)own;
    last_permanent = last_at_start;
    find_vdso();
    for (size_t i = 1; i < RECORD_WORDS && os_can_read((uintptr_t)&words[i + 1]); i++) {
        span_has_size = words[i + 1] == whole_pages;
        bool has_end = round_up(words[i + 1] - extent.start, os_page_size()) == whole_pages;
        if (words[i] != extent.start || !(span_has_size || has_end)) continue;
        span_word = i;
        return true;
    }
    return false;
}

uintptr_t module_list_start_of(const struct link_map *module) {
    return ((const uintptr_t *)module)[span_word];
}

static bool can_read_record(const struct link_map *module) {
    uintptr_t first = (uintptr_t)module;
    uintptr_t last = first + (span_word + 1) * sizeof first;
    return first % sizeof first == 0 && os_can_read(first) &&
           ((first ^ last) < os_page_size() || os_can_read(last));
}

static bool holds(const struct link_map *module, uintptr_t address) {
    const uintptr_t *words = (const uintptr_t *)module + span_word;
    return address - words[0] < (span_has_size ? words[1] : words[1] - words[0]);
}

/* The kernel leaves gaps between the segments of the executable and of the loader, where libraries
 * may come to lie. */
static bool is_in_gap(const struct link_map *module, uintptr_t address) {
    const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)module_list_start_of(module);
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0) return false;
    const ElfW(Phdr) *items = (const ElfW(Phdr) *)((const char *)header + header->e_phoff);
    struct segments segments = {.items = items, .count = header->e_phnum};
    return !segment_holding(segments, PT_LOAD, address - module->l_addr);
}

static bool is_in_list(const struct link_map *module) {
    return can_read_record(module) && can_read_record(module->l_prev) &&
           module->l_prev->l_next == module;
}

/* False if another thread changed the list under the search. */
static bool search_later_modules(uintptr_t address, const struct link_map **out) {
    const struct link_map *before = last_permanent;
    for (int i = 0; i < MAX_MODULES; i++) {
        const struct link_map *module = *out = LOAD_ACQUIRE(before->l_next);
        if (!module) return before == last_permanent || is_in_list(before);
        if (!can_read_record(module) || module->l_prev != before) return false;
        if (holds(module, address)) return true;
        before = module;
    }
    return false;
}

const struct link_map *module_list_find(uintptr_t address) {
    for (const struct link_map *module = first_module();; module = module->l_next) {
        if (module == vdso ? range_holds(vdso_extent, address)
                           : holds(module, address) && !is_in_gap(module, address))
            return module;
        if (module == last_permanent) break;
    }
    const struct link_map **hint = &hints[hash_word(address >> 16) >> (64 - HINT_BITS)];
    const struct link_map *module = LOAD_RELAXED(*hint);
    if (module && is_in_list(module) && holds(module, address)) return module;
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        if (!search_later_modules(address, &module)) continue;
        if (module) STORE_RELAXED(*hint, module);
        return module;
    }
    return NULL;
}

extern INTERNAL const char __ehdr_start[], _end[];

struct address_range os_runtime_extent(void) {
    return (struct address_range){(uintptr_t)__ehdr_start,
                                  round_up((uintptr_t)_end, sizeof(uintptr_t)) -
                                      (uintptr_t)__ehdr_start};
}

void os_each_module_record(void (*visit)(void *context, uintptr_t record), void *context) {
    const struct link_map *module = first_module();
    for (int i = 0; i < MAX_MODULES && os_can_read((uintptr_t)module); i++) {
        visit(context, (uintptr_t)module);
        module = module->l_next;
    }
}
