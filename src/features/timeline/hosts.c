#include "features/timeline/hosts.h"

#include "base/bytes.h"
#include "features/timeline/timeline.h"

struct hosts hosts_list(const struct selection *selection) {
    struct hosts hosts = {0};
    struct idmap known = {0};
    SELECTION_EACH_PROCESS(process, selection) {
        uint32_t id = idmap_add(&known, (uintptr_t)process->host, hosts.count);
        if (id >= hosts.count) VEC_PUSH(hosts, (struct host){.name = process->host});
        hosts.items[id].processes += !process->successor;
    }
    idmap_free(&known);
    return hosts;
}

static void measure(struct host *host, const struct timeline *timeline, int64_t end_ns) {
    const struct timeline_point *peak = &timeline->points.items[timeline->peak];
    host->heap = timeline->has_heap ? peak->heap : -1;
    host->heap_ns = peak->time_ns;
    host->resident = -1;
    VEC_EACH(point, timeline->points) {
        if (timeline->has_resident && point->resident > host->resident)
            host->resident = point->resident;
        size_t column = (size_t)((double)point->time_ns / (double)end_ns * HOST_COLUMNS);
        double *most = &host->columns[column < HOST_COLUMNS ? column : HOST_COLUMNS - 1];
        double held = (double)(timeline->has_heap ? point->heap : point->resident);
        if (held > *most) *most = held;
    }
}

static int by_memory(const void *left, const void *right) {
    const struct host *a = left;
    const struct host *b = right;
    int order = ORDER(b->heap, a->heap);
    if (!order) order = ORDER(b->resident, a->resident);
    return order ? order : strverscmp(a->name, b->name);
}

void hosts_measure(const struct selection *selection, struct hosts *hosts) {
    const struct profile *profile = selection->profile;
    struct timeline *whole = timeline_new(selection, NULL);
    bool *kept = xcalloc(profile->processes.count, sizeof *kept);
    VEC_EACH(host, *hosts) {
        for (size_t i = 0; i < profile->processes.count; i++)
            kept[i] = profile->processes.items[i].host == host->name;
        struct timeline *timeline =
            timeline_new(selection, &(struct timeline_options){.processes = kept});
        measure(host, timeline, whole->end_ns);
        timeline_free(timeline);
    }
    free(kept);
    timeline_free(whole);
    VEC_SORT(*hosts, by_memory);
}
