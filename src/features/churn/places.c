#include "features/churn/places.h"

#include "base/text.h"

enum { SMALLEST_LINK = 10, MAX_ROUNDS = 16 };

struct allocations allocations_read(struct report *report) {
    struct sites *all = sites_new(report, report_metric(report, "alloc_count"), true);
    return (struct allocations){report, report->profile, all, lifetimes_read(report->selection),
                                operations_new(report->profile, all->folding, report->fold)};
}

void allocations_free(struct allocations *allocations) {
    operations_free(allocations->operations);
    VEC_FREE(allocations->lifetimes);
    sites_free(allocations->all);
}

uint32_t allocations_place(const struct allocations *allocations, uint32_t path) {
    const struct profile *profile = allocations->profile;
    return frame_place(profile, path_frame_id(profile, allocations->all->folding->sites[path]));
}

bool allocations_were_outgrown(const struct allocations *allocations, const struct lifetime *row) {
    return row->grown_at || operation_frees_outgrown(allocations->operations, row->freed_at);
}

/* A place joins those that are marked if they have a fair part in its growth: they made the blocks
 * that it replaces, or replace its own. So a place that only makes first blocks does not, nor a
 * helper that grows everyone's buffers. */
static bool add_neighbours(const struct allocations *allocations, bool *places) {
    size_t count = allocations->profile->frames.count;
    struct steps {
        double all, shared;
    } *steps = xcalloc(count, sizeof *steps);
    VEC_EACH(row, allocations->lifetimes) {
        if (!row->grown_at) continue;
        uint32_t from = allocations_place(allocations, row->path);
        uint32_t to = allocations_place(allocations, row->grown_at);
        steps[to].all += (double)row->count;
        if (places[from]) steps[to].shared += (double)row->count;
        if (places[to]) steps[from].shared += (double)row->count;
    }
    bool added = false;
    for (size_t place = 0; place < count; place++) {
        if (places[place] || !steps[place].all ||
            steps[place].shared * SMALLEST_LINK < steps[place].all)
            continue;
        places[place] = added = true;
    }
    free(steps);
    return added;
}

struct ranking allocations_around(const struct allocations *allocations, uint32_t place) {
    bool *places = xcalloc(allocations->profile->frames.count, sizeof *places);
    places[place] = true;
    for (int round = 0; round < MAX_ROUNDS && add_neighbours(allocations, places); round++)
        continue;
    struct ranking paths = {0};
    VEC_EACH(path, allocations->all->paths)
        if (places[allocations_place(allocations, path->row)]) VEC_PUSH(paths, *path);
    free(places);
    return paths;
}

char *allocations_advise_lines(const struct allocations *allocations, uint32_t path) {
    const struct profile *profile = allocations->profile;
    struct operation operation = operation_at(allocations->operations, path);
    uint32_t site = allocations->all->folding->sites[path];
    const struct frame *call = path_frame(profile, operation.call);
    if (operation.container != CONTAINER_LIBRARY || call->line ||
        !path_frame(profile, site)->line ||
        path_function(profile, operation.call)->module != path_function(profile, site)->module ||
        frame_is_library(profile, call))
        return NULL;
    char *name = function_label(profile, call->function);
    char *advice = text_format("call %s less often; if it is yours, compile it with -g to see "
                               "what to change in it",
                               name);
    free(name);
    return advice;
}
