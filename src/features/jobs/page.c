/* page.c: how each of a heap's metrics differs between ranks, processes or threads. */
#include "features/jobs/feature.h"

enum { MAX_SETS = 8, MAX_PATHS = 40 };

static json_t *describe_variation(const struct variation *variation) {
    return json_pack("{sI sf sI sf sI}", "min", (json_int_t)variation->min, "mean", variation->mean,
                     "max", (json_int_t)variation->max, "deviation", variation->deviation, "holder",
                     (json_int_t)variation->holder);
}

static void add_peers(struct page *page, const struct peer_set *peer_set, json_t *entry) {
    struct packed ids = {0};
    struct packed totals = {0};
    struct packed outliers = {0};
    VEC_EACH(peer, peer_set->peers) {
        packed_add(&ids, peer_set->kind == PEERS_THREADS ? peer->thread : peer->process);
        packed_add(&totals, peer->total);
        packed_add(&outliers, peer->outlier);
    }
    json_object_set_new(entry, "ids", page_column(page, &ids));
    json_object_set_new(entry, "totals", page_column(page, &totals));
    json_object_set_new(entry, "outliers", page_column(page, &outliers));
}

static json_t *describe_peer_set(struct page *page, struct report *report,
                                 const struct metric *metric, const struct peer_set *peer_set) {
    size_t shown = peer_set->paths.count < MAX_PATHS ? peer_set->paths.count : MAX_PATHS;
    json_t *entry =
        json_pack("{ss so sI so sb sI}", "kind", peer_kind_name(peer_set->kind), "program",
                  json_text(peer_set->program), "median", (json_int_t)peer_set->median, "total",
                  describe_variation(&peer_set->total), "hasPaths", peer_set->has_paths,
                  "pathsOmitted", (json_int_t)(peer_set->paths.count - shown));
    json_object_set_new(entry, "forked", json_boolean(peer_set->forked));
    add_peers(page, peer_set, entry);
    json_t *paths = page_list(entry, "paths");
    for (size_t i = 0; i < shown; i++) {
        const struct uneven_path *uneven = &peer_set->paths.items[i];
        json_t *path = describe_variation(&uneven->variation);
        json_object_set_new(path, "path",
                            page_path(page, report, report_folding(report, metric), uneven->path));
        json_array_append_new(paths, path);
    }
    return entry;
}

static void add_metric(struct page *page, struct report *report, const struct metric *metric,
                       json_t *list) {
    struct imbalance *imbalance = imbalance_new(report->selection, metric);
    json_t *peer_sets = json_array();
    size_t omitted = 0;
    VEC_EACH(peer_set, imbalance->peer_sets) {
        if (!peer_set->total.max && !peer_set->total.min) continue;
        if (json_array_size(peer_sets) == MAX_SETS)
            omitted++;
        else
            json_array_append_new(peer_sets, describe_peer_set(page, report, metric, peer_set));
    }
    if (json_array_size(peer_sets))
        json_array_append_new(list, json_pack("{so sI sO sI}", "metric", json_text(metric->name),
                                              "marks", (json_int_t)imbalance->marks, "cohorts",
                                              peer_sets, "cohortsOmitted", (json_int_t)omitted));
    json_decref(peer_sets);
    imbalance_free(imbalance);
}

json_t *imbalances_page(struct page *page, struct report *report) {
    json_t *list = json_array();
    VEC_EACH(metric, report->profile->metrics)
        if (selection_lists(report->selection, metric) && metric->additive)
            add_metric(page, report, metric, list);
    return list;
}
