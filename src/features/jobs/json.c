/* json.c: imbalance and hosts, for scripts. */
#include "features/jobs/feature.h"
#include "features/timeline/hosts.h"

static json_t *peer_json(const struct profile *profile, const struct peer_set *peer_set,
                         uint32_t index) {
    const struct peer *peer = &peer_set->peers.items[index];
    const struct process_record *record = &profile->processes.items[peer->process].record;
    json_t *thread = json_integer_if(peer_set->kind == PEERS_THREADS,
                                     profile->threads.items[peer->thread].record.tid);
    return json_pack("{so sI so sI}", "rank", json_integer_if(record->rank >= 0, record->rank),
                     "pid", (json_int_t)record->pid, "tid", thread, "total",
                     (json_int_t)peer->total);
}

static json_t *variation_json(const struct profile *profile, const struct peer_set *peer_set,
                              const struct variation *variation) {
    return json_pack("{sI sI sf sI sf so}", "sum", (json_int_t)variation->sum, "min",
                     (json_int_t)variation->min, "mean", variation->mean, "max",
                     (json_int_t)variation->max, "deviation", variation->deviation, "holder",
                     peer_json(profile, peer_set, variation->holder));
}

static json_t *path_json(const struct profile *profile, const struct peer_set *peer_set,
                         const struct uneven_path *uneven) {
    json_t *stack = json_array();
    for (uint32_t path = uneven->path; path; path = path_parent(profile, path)) {
        char *label = frame_label(profile, path_frame_id(profile, path));
        json_array_append_new(stack, json_text(label));
        free(label);
    }
    json_t *entry = variation_json(profile, peer_set, &uneven->variation);
    json_object_set_new(entry, "stack", stack);
    return entry;
}

static json_t *peer_set_json(const struct report *report, const struct metric *metric,
                             const struct peer_set *peer_set) {
    json_t *outliers = json_array();
    for (uint32_t i = 0; i < peer_set->peers.count; i++)
        if (peer_set->peers.items[i].outlier)
            json_array_append_new(outliers, peer_json(report->profile, peer_set, i));
    json_t *paths = peer_set->has_paths ? json_array() : json_null();
    size_t limit = report->limit ? report->limit : IMBALANCE_PATHS;
    for (size_t i = 0; i < peer_set->paths.count && i < limit; i++)
        json_array_append_new(paths,
                              path_json(report->profile, peer_set, &peer_set->paths.items[i]));
    return json_pack("{so so ss sI so so so}", "metric", json_text(metric->name), "program",
                     json_text(peer_set->program), "between", peer_kind_name(peer_set->kind),
                     "count", (json_int_t)peer_set->peers.count, "total",
                     variation_json(report->profile, peer_set, &peer_set->total), "outliers",
                     outliers, "paths", paths);
}

json_t *imbalance_json(struct report *report) {
    json_t *list = json_array();
    struct compared metrics = metrics_to_compare(report);
    VEC_EACH(metric, metrics) {
        struct imbalance *imbalance = imbalance_new(report->selection, *metric);
        VEC_EACH(peer_set, imbalance->peer_sets)
            if (!(imbalance->marks & METRIC_UNKNOWN))
                json_array_append_new(list, peer_set_json(report, *metric, peer_set));
        imbalance_free(imbalance);
    }
    VEC_FREE(metrics);
    return list;
}

/* Only for a selection that has ranks, or several hosts. */
json_t *hosts_json(struct report *report) {
    struct hosts hosts = hosts_list(report->selection);
    bool is_job = hosts.count > 1;
    VEC_EACH(process, report->profile->processes) is_job |= process->record.rank >= 0;
    json_t *list = is_job ? json_array() : NULL;
    if (is_job) {
        hosts_measure(report->selection, &hosts);
        VEC_EACH(host, hosts)
            json_array_append_new(
                list, json_pack("{so sI so so so}", "host", json_text(host->name), "processes",
                                (json_int_t)host->processes, "heap_peak",
                                json_integer_if(host->heap >= 0, host->heap), "heap_peak_ns",
                                json_integer_if(host->heap >= 0, host->heap_ns), "resident_peak",
                                json_integer_if(host->resident >= 0, host->resident)));
    }
    VEC_FREE(hosts);
    return list;
}
