#include "features/check/paths.h"

#include "features/diff/diff.h"

static uint32_t owner_of(const struct loss *loss) { return loss->owner ? loss->owner : loss->path; }

static int64_t amount_of(const struct loss *loss, const struct metric *metric) {
    return metric->unit == UNIT_BYTES ? loss->bytes : loss->count;
}

bool check_paths_by_owner(const struct suppressed *suppressed, const struct metric *metric,
                          struct net_figures figures) {
    if (strcmp(metric->name, "lost_bytes") != 0 && strcmp(metric->name, "lost_count") != 0)
        return false;
    uint64_t total = 0;
    VEC_EACH(loss, suppressed->remaining) total += (uint64_t)amount_of(loss, metric);
    if (total != (uint64_t)figures.total) return false;
    memset(figures.by_path, 0,
           suppressed->selection->profile->paths.nodes.count * sizeof *figures.by_path);
    VEC_EACH(loss, suppressed->remaining)
        figures.by_path[owner_of(loss)] += amount_of(loss, metric);
    return true;
}

void check_paths_subtract(const struct diff *diff, int64_t *by_path, const int64_t *earlier) {
    size_t count = diff->sides[DIFF_NEW]->profile->paths.nodes.count;
    int64_t *growth = xcalloc(diff->paths.nodes.count, sizeof *growth);
    uint32_t *largest = xcalloc(diff->paths.nodes.count, sizeof *largest);
    for (size_t path = 0; path < diff->sides[DIFF_OLD]->profile->paths.nodes.count; path++)
        growth[diff->nodes[DIFF_OLD][path]] -= earlier[path];
    for (uint32_t path = 0; path < count; path++) {
        uint32_t node = diff->nodes[DIFF_NEW][path];
        growth[node] += by_path[path];
        if (by_path[path] > by_path[largest[node]]) largest[node] = path;
    }
    memset(by_path, 0, count * sizeof *by_path);
    for (size_t node = 0; node < diff->paths.nodes.count; node++)
        by_path[largest[node]] = growth[node];
    free(largest);
    free(growth);
}

struct ranking check_paths_rank(const struct profile *profile, const int64_t *by_path) {
    struct ranking ranking = {0};
    for (uint32_t path = 1; path < profile->paths.nodes.count; path++)
        if (by_path[path] > 0) VEC_PUSH(ranking, (struct ranked){path, by_path[path]});
    ranking_sort(&ranking);
    return ranking;
}

const struct process_group *check_shared_group(const struct profile *profile, size_t process) {
    uint32_t process_group = profile->processes.items[process].process_group;
    return process_group && profile->process_groups.items[process_group].members > 1
               ? &profile->process_groups.items[process_group]
               : NULL;
}

static int64_t *by_path_in(const struct selection *selection, const struct metric *metric,
                           uint32_t process) {
    const struct process_group *shared = check_shared_group(selection->profile, process);
    struct selection one = selection_of_process(selection, process);
    int64_t *values = sums_by_path(&one, shared ? NULL : metric);
    free(one.processes);
    if (!shared) return values;
    VEC_EACH(spread, shared->spreads)
        if (spread->metric == metric->id && (!selection->paths || selection->paths[spread->path]))
            values[spread->path] = spread->max;
    return values;
}

static struct process_paths leaks_of(const struct check *check, const struct metric *metric,
                                     uint32_t process) {
    const struct profile *profile = check->suppressed.selection->profile;
    const struct process_group *process_group = check_shared_group(profile, process);
    uint32_t holder = process_group ? process_group->first_member : process;
    struct losses own = {0};
    VEC_EACH(loss, check->suppressed.remaining)
        if (profile->threads.items[loss->thread].process == holder) VEC_PUSH(own, *loss);
    struct process_paths paths = {.leaks = leaks_group(&own, NULL)};
    VEC_FREE(own);
    VEC_EACH(leak, paths.leaks) {
        int64_t amount = metric->unit == UNIT_BYTES ? leak->bytes : leak->count;
        if (amount) VEC_PUSH(paths.failing_paths, (struct ranked){leak->owner, amount});
    }
    ranking_sort(&paths.failing_paths);
    return paths;
}

struct process_paths check_paths_of(const struct check *check, const struct check_item *item,
                                    const struct process_verdict *verdict) {
    if (item->by_leak) return leaks_of(check, item->metric, verdict->process);
    const struct selection *selection = check->suppressed.selection;
    int64_t *by_path = by_path_in(selection, item->metric, verdict->process);
    if (verdict->baseline_process) {
        const struct selection *baseline = check->rules->baseline;
        int64_t *earlier =
            by_path_in(baseline, selection_metric(baseline, item->name),
                       verdict->baseline_process - baseline->profile->processes.items);
        check_paths_subtract(check->diff, by_path, earlier);
        free(earlier);
    }
    struct process_paths paths = {.failing_paths = check_paths_rank(selection->profile, by_path)};
    free(by_path);
    return paths;
}

void process_paths_free(struct process_paths *paths) {
    VEC_FREE(paths->failing_paths);
    leaks_free(&paths->leaks);
}

struct ranking check_leak_processes(const struct check *check, const uint32_t *ids,
                                    uint32_t owner) {
    const struct profile *profile = check->suppressed.selection->profile;
    struct ranking processes = {0};
    struct idmap seen = {0};
    VEC_EACH(loss, check->suppressed.remaining) {
        if (ids[owner_of(loss)] != ids[owner]) continue;
        uint32_t process = profile->threads.items[loss->thread].process;
        uint32_t index = idmap_add(&seen, process, processes.count);
        if (index < processes.count)
            processes.items[index].value += loss->bytes;
        else
            VEC_PUSH(processes, (struct ranked){process, loss->bytes});
    }
    idmap_free(&seen);
    ranking_sort(&processes);
    return processes;
}
