#include "features/lifetimes/lifetimes.h"

#include "model/process_groups.h"
#include "model/sums.h"

bool lifetime_is_selected(const struct selection *selection, const bool *whole,
                          const struct lifetime *row) {
    const struct profile *profile = selection->profile;
    uint32_t process = profile->threads.items[row->thread].process;
    uint32_t process_group = profile->processes.items[process].process_group;
    if (*selection->heap) return false;
    return process_group ? whole[process_group]
                         : selection->processes[process] && selection->threads[row->thread];
}

struct lifetimes lifetimes_read(const struct selection *selection) {
    struct lifetimes lifetimes = {0};
    bool *whole = process_groups_whole(selection);
    VEC_EACH(row, selection->profile->lifetimes)
        if (lifetime_is_selected(selection, whole, row) &&
            (!selection->paths || selection->paths[row->path]))
            VEC_PUSH(lifetimes, *row);
    free(whole);
    return lifetimes;
}

int64_t lifetimes_total(const struct selection *selection, const bool *paths, const char *metric) {
    int64_t *figures = sums_by_path(selection, selection_measured(selection, metric));
    uint64_t total = 0;
    for (size_t path = 0; path < selection->profile->paths.nodes.count; path++)
        if (!paths || paths[path]) total += figures[path];
    free(figures);
    return (int64_t)total;
}

struct short_lived short_lived_of(const struct selection *selection, const bool *paths) {
    struct short_lived sum = {.count = lifetimes_total(selection, paths, "short_lived_count"),
                              .bytes = lifetimes_total(selection, paths, "short_lived_bytes")};
    struct lifetimes lifetimes = lifetimes_read(selection);
    VEC_EACH(row, lifetimes) {
        if (row->lifetime >= SHORT_LIFETIME_CLASSES || (paths && !paths[row->path])) continue;
        uint64_t size = row->grown_at ? (uint64_t)(row->bytes / row->count) : row->largest;
        if (size > sum.largest_size) sum.largest_size = size;
        if (row->grown_at) sum.regrown_count = (int64_t)((uint64_t)sum.regrown_count + row->count);
        sum.alive += row->alive;
        if (row->alive > sum.most_alive) sum.most_alive = row->alive;
    }
    VEC_FREE(lifetimes);
    return sum;
}
