#include "features/lifetimes/growth.h"

#include <math.h>

#include "features/lifetimes/lifetimes.h"
#include "model/process_groups.h"

static int64_t whole(double value) { return (int64_t)fmin(round(value), 0x1p62); }

/* The smallest class reaches down to one byte, so it spans up to four doublings. The steps' mean
 * old size tells how many: n of them that end at `largest` add up to largest * (1 - 2^-n). */
static double smallest_doublings(const struct growth_class *steps) {
    double mean = steps->bytes / steps->count / (double)steps->largest;
    int n = 1;
    while (n < 4 && mean < ((1 - ldexp(1, -n)) / n + (1 - ldexp(1, -n - 1)) / (n + 1)) / 2) n++;
    return n;
}

/* A buffer that doubles makes one step in each class, and one that grows more slowly makes as many
 * as it takes to cross the part of the class that was reached. */
static double buffers_in(const struct growth_class *steps, size_t size_class) {
    if (!steps->bytes || steps->new_bytes <= steps->bytes) return steps->count;
    double doublings = fmin(1, log2((double)steps->largest / ldexp(4, (int)size_class)));
    if (!size_class && steps->largest <= 16)
        doublings = steps->new_bytes < 2 * steps->bytes ? 2 : smallest_doublings(steps);
    return steps->count / fmax(1, doublings / log2(steps->new_bytes / steps->bytes));
}

static void count_buffers(struct growth *growth) {
    double most = 0;
    for (size_t c = 0; c < SIZE_CLASSES; c++) {
        struct growth_class *steps = &growth->classes[c];
        steps->buffers = buffers_in(steps, c);
        most = fmax(most, steps->buffers);
        if (steps->largest > growth->largest_size) growth->largest_size = steps->largest;
    }
    growth->buffers = most ? whole(fmax(most, 1)) : 0;
    for (size_t c = SIZE_CLASSES; most && c--;)
        if (growth->classes[c].buffers >= most / 2)
            growth->first_size = whole(growth->classes[c].bytes / growth->classes[c].count);
}

struct growth growth_of(const struct selection *selection, const bool *paths) {
    struct growth growth = {.count = lifetimes_total(selection, paths, "regrown_count"),
                            .bytes = lifetimes_total(selection, paths, "regrown_bytes")};
    bool *groups = process_groups_whole(selection);
    double timed = 0;
    double by_realloc = 0;
    VEC_EACH(row, selection->profile->lifetimes) {
        if (!row->grown_at || !lifetime_is_selected(selection, groups, row) ||
            (paths && !paths[row->grown_at]) ||
            (selection->paths && !selection->paths[row->grown_at]))
            continue;
        struct growth_class *steps = &growth.classes[row->size_class];
        steps->count += (double)row->count;
        steps->bytes += (double)row->bytes;
        steps->new_bytes += (double)row->new_bytes;
        if (row->largest > steps->largest) steps->largest = row->largest;
        timed += (double)row->count;
        by_realloc += row->by_realloc ? (double)row->count : 0;
    }
    free(groups);
    growth.realloc_count = timed ? whole((double)growth.count * by_realloc / timed) : 0;
    count_buffers(&growth);
    return growth;
}

uint64_t growth_final_size(const struct growth *growth, double share) {
    size_t end = SIZE_CLASSES;
    while (end && growth->classes[end - 1].buffers <= (1 - share) * (double)growth->buffers) end--;
    uint64_t size = 0;
    for (size_t c = 0; c < end; c++)
        if (growth->classes[c].largest > size) size = growth->classes[c].largest;
    return size ? size : growth->largest_size;
}

struct growth_saving growth_saving(const struct growth *growth, uint64_t reserved_bytes) {
    double count = 0;
    double bytes = 0;
    for (const struct growth_class *steps = growth->classes; steps < growth->classes + SIZE_CLASSES;
         steps++) {
        if (steps->bytes >= steps->count * (double)reserved_bytes) continue;
        count += steps->count;
        bytes += steps->bytes;
    }
    return (struct growth_saving){whole(count), whole(bytes)};
}
