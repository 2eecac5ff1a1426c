/* json.c: imbalance and hosts, for scripts. */
#include "features/jobs/feature.h"
#include "features/timeline/hosts.h"

static struct json *peer_json(const struct profile *profile, const struct peer_set *peer_set,
                              uint32_t index) {
    const struct peer *peer = &peer_set->peers.items[index];
    const struct process_record *record = &profile->processes.items[peer->process].record;
    struct json *thread = json_integer_if(peer_set->kind == PEERS_THREADS,
                                          profile->threads.items[peer->thread].record.tid);
    return JSON_OBJECT({"rank", json_integer_if(record->rank >= 0, record->rank)},
                       {"pid", json_integer(record->pid)}, {"tid", thread},
                       {"total", json_integer(peer->total)});
}

static struct json *variation_json(const struct profile *profile, const struct peer_set *peer_set,
                                   const struct variation *variation) {
    return JSON_OBJECT({"sum", json_integer(variation->sum)}, {"min", json_integer(variation->min)},
                       {"mean", json_real(variation->mean)}, {"max", json_integer(variation->max)},
                       {"deviation", json_real(variation->deviation)},
                       {"holder", peer_json(profile, peer_set, variation->holder)});
}

static struct json *path_json(const struct profile *profile, const struct peer_set *peer_set,
                              const struct uneven_path *uneven) {
    struct json *entry = variation_json(profile, peer_set, &uneven->variation);
    struct json *stack = json_set_array(entry, "stack");
    for (uint32_t path = uneven->path; path; path = path_parent(profile, path))
        json_append(stack, json_take_text(frame_label(profile, path_frame_id(profile, path))));
    return entry;
}

static struct json *peer_set_json(const struct report *report, const struct metric *metric,
                                  const struct peer_set *peer_set) {
    struct json *outliers = json_array();
    bool *is_outlier = xcalloc(peer_set->peers.count, sizeof *is_outlier);
    VEC_EACH(outlier, peer_set->outliers) is_outlier[outlier->row] = true;
    for (uint32_t i = 0; i < peer_set->peers.count; i++)
        if (is_outlier[i]) json_append(outliers, peer_json(report->profile, peer_set, i));
    free(is_outlier);
    struct json *paths = peer_set->has_paths ? json_array() : json_null();
    size_t limit = report->limit ? report->limit : IMBALANCE_PATHS;
    for (size_t i = 0; peer_set->has_paths && i < peer_set->paths.count && i < limit; i++)
        json_append(paths, path_json(report->profile, peer_set, &peer_set->paths.items[i]));
    return JSON_OBJECT({"metric", json_text(metric->name)},
                       {"program", json_text(peer_set->program)},
                       {"between", json_text(peer_kind_name(peer_set->kind))},
                       {"count", json_integer(peer_set->peers.count)},
                       {"total", variation_json(report->profile, peer_set, &peer_set->total)},
                       {"outliers", outliers}, {"paths", paths});
}

struct json *imbalance_json(struct report *report) {
    struct json *list = json_array();
    struct compared metrics = metrics_to_compare(report);
    VEC_EACH(metric, metrics) {
        struct imbalance *imbalance = imbalance_new(report->selection, *metric);
        VEC_EACH(peer_set, imbalance->peer_sets)
            if (!(imbalance->marks & METRIC_UNKNOWN))
                json_append(list, peer_set_json(report, *metric, peer_set));
        imbalance_free(imbalance);
    }
    VEC_FREE(metrics);
    return list;
}

static struct json *host_json(const struct host *host) {
    return JSON_OBJECT({"host", json_text(host->name)},
                       {"processes", json_integer(host->processes)},
                       {"heap_peak", json_integer_if(host->heap >= 0, host->heap)},
                       {"heap_peak_ns", json_integer_if(host->heap >= 0, host->heap_ns)},
                       {"resident_peak", json_integer_if(host->resident >= 0, host->resident)});
}

/* Only for a selection that has ranks, or several hosts. */
struct json *hosts_json(struct report *report) {
    struct hosts hosts = hosts_list(report->selection);
    bool is_job = hosts.count > 1;
    VEC_EACH(process, report->profile->processes) is_job |= process->record.rank >= 0;
    struct json *list = is_job ? json_array() : NULL;
    if (is_job) {
        hosts_measure(report->selection, &hosts);
        VEC_EACH(host, hosts) json_append(list, host_json(host));
    }
    VEC_FREE(hosts);
    return list;
}
