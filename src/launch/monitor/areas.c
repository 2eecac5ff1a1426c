#include "launch/monitor/areas.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "base/os/linux/proc.h"
#include "base/text.h"
#include "launch/monitor/libc_memory.h"

enum { LARGEST_GUARD = 64 << 10, LARGEST_ZEROED_VARIABLES = 64 << 10 };

struct entry {
    struct area area;
    enum resident_part part;
    bool is_guard, lists_threads, is_allocator_code;
};
typedef VEC(struct entry) entries;

static struct entry entry_for(const struct mapping *mapping, enum area_kind kind) {
    static const enum resident_part parts[] = {
        [AREA_ANONYMOUS] = RESIDENT_MAPPINGS, [AREA_BREAK] = RESIDENT_ALLOCATOR,
        [AREA_MAIN_STACK] = RESIDENT_STACKS,  [AREA_SHARED] = RESIDENT_MAPPINGS,
        [AREA_SEGMENT] = RESIDENT_MAPPINGS,   [AREA_FILE] = RESIDENT_FILES,
        [AREA_CAIRN] = RESIDENT_CAIRN};
    return (struct entry){
        .part = strstr(mapping->path, "/libcairn.so") ? RESIDENT_CAIRN : parts[kind],
        .is_guard = !mapping->readable && mapping->end - mapping->start <= LARGEST_GUARD,
        .lists_threads = mapping->writable && libc_memory_lists_threads(mapping->path),
        .is_allocator_code = mapping->executable && strstr(text_basename(mapping->path), "malloc")};
}

static bool is_programs_anonymous(const struct entry *entry) {
    return entry->area.kind == AREA_ANONYMOUS && entry->part == RESIDENT_MAPPINGS;
}

/* False if the list stops short, as when the process ends meanwhile. */
static bool list_areas(uint32_t pid, entries *all) {
    FILE *file = fopen(proc_path((pid_t)pid, "smaps").text, "re");
    if (!file) return false;
    bool is_whole = false;
    char *line = NULL;
    struct entry entry = {0};
    for (size_t size = 0; getline(&line, &size, file) > 0;) {
        struct mapping mapping;
        struct area area = entry.area;
        enum smaps_line kind = smaps_parse(line, &mapping, &area);
        if (kind == SMAPS_MAPPING) entry = entry_for(&mapping, area.kind);
        entry.area = area;
        if (kind != SMAPS_FLAGS) continue;
        /* The runtime's anonymous memory is unreserved, and left out of core dumps. */
        if (is_programs_anonymous(&entry) && strstr(line, " nr") && strstr(line, " dd"))
            entry.part = RESIDENT_CAIRN;
        /* An area that grows between two reads is listed again, from its start. */
        while (all->count && area.start < all->items[all->count - 1].area.end) all->count--;
        VEC_PUSH(*all, entry);
        is_whole |= area.kind == AREA_MAIN_STACK;
    }
    free(line);
    fclose(file);
    return is_whole;
}

/* False if the process does not use glibc. */
static bool find_stacks(const entries *all, struct libc_memory *libc) {
    bool has_glibc = false;
    VEC_EACH(entry, *all) {
        if (!entry->lists_threads) continue;
        has_glibc = true;
        /* Zeroed variables follow in an anonymous area, of which they may be only the start. */
        const struct entry *next = entry + 1;
        uint64_t end = entry->area.end;
        if (next < all->items + all->count && next->area.start == end &&
            is_programs_anonymous(next))
            end = MIN(next->area.end, end + LARGEST_ZEROED_VARIABLES);
        libc_memory_find_stacks(libc, entry->area.start, end);
    }
    return has_glibc;
}

/* False if the process does not use glibc. */
static bool ask_glibc(const entries *all, struct libc_memory *libc) {
    VEC_EACH(entry, *all) {
        if (is_programs_anonymous(entry) && entry->area.resident)
            libc_memory_find_heaps(libc, entry->area.start, entry->area.end);
    }
    bool has_glibc = find_stacks(all, libc);
    while (glibc_should_repeat(&libc->threads)) find_stacks(all, libc);
    return has_glibc;
}

/* Moves the stacks and heaps in an area out of the mappings. `next` skips the ranges below it. */
static void split_area(const struct area *area, const struct libc_memory *libc, size_t *next,
                       struct breakdown_record *out) {
    uint64_t left = area->resident;
    for (uint64_t at = area->start; at < area->end && left && *next < libc->ranges.count;) {
        const struct libc_range *range = &libc->ranges.items[*next];
        if (range->end <= at) {
            ++*next;
            continue;
        }
        if (range->start >= area->end) break;
        uint64_t start = MAX(range->start, at);
        at = MIN(range->end, area->end);
        bool is_all = start == area->start && at == area->end;
        uint64_t resident = is_all ? left : libc_memory_resident(libc, start, at);
        resident = MIN(resident, left);
        left -= resident;
        out->parts[RESIDENT_MAPPINGS] -= resident;
        out->parts[range->part] += resident;
        if (range->has_lone_blocks) out->lone_blocks += resident;
    }
}

static bool follows_guard(const entries *all, const struct entry *entry) {
    return entry > all->items && entry[-1].is_guard && entry[-1].area.end == entry->area.start;
}

/* False if the process ended or called exec meanwhile. */
static bool count_areas(uint32_t pid, const entries *all, struct breakdown_record *out) {
    struct libc_memory libc;
    libc_memory_open(&libc, pid);
    bool has_glibc = ask_glibc(all, &libc);
    bool knows_stacks = libc_memory_finish(&libc);
    if (has_glibc && !knows_stacks) out->flags |= RESIDENT_UNKNOWN_LIBC;
    size_t next = 0;
    VEC_EACH(entry, *all) {
        const struct area *area = &entry->area;
        enum resident_part part = entry->part;
        /* musl gives each stack a guard mapping, and has no list that could be found from here. */
        if (!has_glibc && is_programs_anonymous(entry) && follows_guard(all, entry))
            part = RESIDENT_STACKS;
        uint64_t written =
            part == RESIDENT_FILES && area->written <= area->resident ? area->written : 0;
        out->total += area->resident;
        out->parts[part] += area->resident - written;
        out->parts[RESIDENT_STATIC] += written;
        if (entry->is_allocator_code) out->flags &= ~RESIDENT_CAN_TRIM;
        if (part == RESIDENT_MAPPINGS) split_area(area, &libc, &next, out);
    }
    bool is_alive = libc_memory_is_current(&libc);
    libc_memory_close(&libc);
    return is_alive;
}

bool areas_read(uint32_t pid, struct breakdown_record *out) {
    entries all = {0};
    bool is_whole = list_areas(pid, &all);
    *out = (struct breakdown_record){
        .sequence = 1, .moment = RESIDENT_AT_END, .flags = RESIDENT_OUTSIDE | RESIDENT_CAN_TRIM};
    is_whole = is_whole && count_areas(pid, &all, out);
    VEC_FREE(all);
    return is_whole;
}
