#include "launch/monitor/areas.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/text.h"
#include "format/profile.h"
#include "launch/monitor/libc_memory.h"

enum { LARGEST_GUARD = 64 << 10, LARGEST_ZEROED_VARIABLES = 64 << 10 };

struct area {
    uint64_t start, end, resident, written;
    char permissions[5];
    bool is_cairns; /* its anonymous memory is unreserved, and left out of core dumps */
    char *path;
};
typedef VEC(struct area) areas;

static bool is_cairns_file(const char *path) {
    return strstr(path, PROFILE_SUFFIX) || strstr(path, "/libcairn.so") ||
           strstr(path, "[perf_event]");
}

static bool is_anonymous(const struct area *area) {
    return !*area->path || text_starts(area->path, "[anon");
}

static enum resident_part part_of(const struct area *area) {
    if (is_anonymous(area)) return area->is_cairns ? RESIDENT_CAIRN : RESIDENT_MAPPINGS;
    if (strcmp(area->path, "[heap]") == 0) return RESIDENT_ALLOCATOR;
    if (strcmp(area->path, "[stack]") == 0) return RESIDENT_STACKS;
    if (text_starts(area->path, "/dev/zero")) return RESIDENT_MAPPINGS;
    return is_cairns_file(area->path) ? RESIDENT_CAIRN : RESIDENT_FILES;
}

static void count_area(const struct area *area, enum resident_part part,
                       struct breakdown_record *out) {
    uint64_t written =
        part == RESIDENT_FILES && area->written <= area->resident ? area->written : 0;
    out->total += area->resident;
    out->parts[part] += area->resident - written;
    out->parts[RESIDENT_STATIC] += written;
    if (area->permissions[2] == 'x' && strstr(text_basename(area->path), "malloc"))
        out->flags &= ~RESIDENT_CAN_TRIM;
}

static bool parse_heading(char *line, struct area *area) {
    char *at = line;
    uint64_t start = strtoull(at, &at, 16);
    if (*at != '-') return false;
    uint64_t end = strtoull(at + 1, &at, 16);
    *area = (struct area){.start = start, .end = end};
    snprintf(area->permissions, sizeof area->permissions, "%s", at + strspn(at, " "));
    for (int field = 0; field < 4; field++) { /* permissions, offset, device, inode */
        at += strspn(at, " ");
        at += strcspn(at, " \n");
    }
    at += strspn(at, " ");
    area->path = xstrndup(at, strcspn(at, "\n"));
    return true;
}

static uint64_t kibibytes(const char *line) {
    return strtoull(strchr(line, ':') + 1, NULL, 10) << 10;
}

/* False if the list stops short, as when the process ends meanwhile. */
static bool list_areas(uint32_t pid, areas *all) {
    char *path = text_format("/proc/%" PRIu32 "/smaps", pid);
    FILE *file = fopen(path, "re");
    free(path);
    if (!file) return false;
    bool is_whole = false;
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, file) > 0;) {
        struct area next;
        if (parse_heading(line, &next)) {
            /* An area that grows between two reads is listed again, from its start. */
            while (all->count && next.start < all->items[all->count - 1].end)
                free(all->items[--all->count].path);
            VEC_PUSH(*all, next);
            is_whole |= strcmp(next.path, "[stack]") == 0;
        }
        if (!all->count) continue;
        struct area *area = &all->items[all->count - 1];
        if (text_starts(line, "Rss:")) area->resident = kibibytes(line);
        if (text_starts(line, "Anonymous:")) area->written = kibibytes(line);
        if (text_starts(line, "VmFlags:"))
            area->is_cairns = strstr(line, " nr") && strstr(line, " dd");
    }
    free(line);
    fclose(file);
    return is_whole;
}

/* False if the process does not use glibc. */
static bool find_stacks(const areas *all, struct libc_memory *libc) {
    bool has_glibc = false;
    VEC_EACH(area, *all) {
        if (area->permissions[1] != 'w' || !libc_memory_lists_threads(area->path)) continue;
        has_glibc = true;
        /* Zeroed variables follow in an anonymous area, of which they may be only the start. */
        const struct area *next = area + 1 < all->items + all->count ? area + 1 : NULL;
        uint64_t zeroed = next && next->start == area->end && part_of(next) == RESIDENT_MAPPINGS
                              ? next->end - next->start
                              : 0;
        libc_memory_find_stacks(libc, area->start,
                                area->end + MIN(zeroed, LARGEST_ZEROED_VARIABLES));
    }
    return has_glibc;
}

/* False if the process does not use glibc. */
static bool ask_glibc(const areas *all, struct libc_memory *libc) {
    VEC_EACH(area, *all) {
        if (part_of(area) == RESIDENT_MAPPINGS && area->resident)
            libc_memory_find_heaps(libc, area->start, area->end);
    }
    bool has_glibc = find_stacks(all, libc);
    while (glibc_should_repeat(&libc->threads)) find_stacks(all, libc);
    return has_glibc;
}

/* Moves the stacks and heaps in an area out of the mappings. `next` passes the ranges below it. */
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

static bool follows_guard(const areas *all, const struct area *area) {
    const struct area *before = area > all->items ? area - 1 : NULL;
    return before && before->end == area->start && before->permissions[0] == '-' &&
           before->end - before->start <= LARGEST_GUARD;
}

/* False if the process ended or called exec meanwhile. */
static bool count_areas(uint32_t pid, const areas *all, struct breakdown_record *out) {
    struct libc_memory libc;
    libc_memory_open(&libc, pid);
    bool has_glibc = ask_glibc(all, &libc);
    bool knows_stacks = libc_memory_finish(&libc);
    if (has_glibc && !knows_stacks) out->flags |= RESIDENT_UNKNOWN_LIBC;
    size_t next = 0;
    VEC_EACH(area, *all) {
        enum resident_part part = part_of(area);
        /* musl gives each stack a guard mapping, and has no list that could be found from here. */
        if (!has_glibc && part == RESIDENT_MAPPINGS && follows_guard(all, area))
            part = RESIDENT_STACKS;
        count_area(area, part, out);
        if (part == RESIDENT_MAPPINGS) split_area(area, &libc, &next, out);
    }
    bool is_alive = libc_memory_is_current(&libc);
    libc_memory_close(&libc);
    return is_alive;
}

bool areas_read(uint32_t pid, struct breakdown_record *out) {
    areas all = {0};
    bool is_whole = list_areas(pid, &all);
    *out = (struct breakdown_record){
        .sequence = 1, .moment = RESIDENT_AT_END, .flags = RESIDENT_OUTSIDE | RESIDENT_CAN_TRIM};
    is_whole = is_whole && count_areas(pid, &all, out);
    VEC_EACH(area, all) free(area->path);
    VEC_FREE(all);
    return is_whole;
}
