/* page.c: how each of a heap's metrics differs between ranks, processes or threads. */
#include "features/jobs/imbalance.h"

#include "report/html/page.h"

enum { MAX_COHORTS = 8, MAX_PATHS = 40 };

static json_t *describe_variation(const struct variation *variation) {
    return json_pack("{sI sf sI sf sI}", "min", (json_int_t)variation->min, "mean", variation->mean,
                     "max", (json_int_t)variation->max, "deviation", variation->deviation, "holder",
                     (json_int_t)variation->holder);
}

static void add_peers(struct page *page, const struct cohort *cohort, json_t *entry) {
    struct packed ids = {0};
    struct packed totals = {0};
    struct packed outliers = {0};
    VEC_EACH(peer, cohort->peers) {
        packed_add(&ids, cohort->kind == PEERS_THREADS ? peer->thread : peer->process);
        packed_add(&totals, peer->total);
        packed_add(&outliers, peer->outlier);
    }
    json_object_set_new(entry, "ids", page_column(page, &ids));
    json_object_set_new(entry, "totals", page_column(page, &totals));
    json_object_set_new(entry, "outliers", page_column(page, &outliers));
}

static json_t *describe_cohort(struct page *page, struct report *report,
                               const struct metric *metric, const struct cohort *cohort) {
    size_t shown = cohort->paths.count < MAX_PATHS ? cohort->paths.count : MAX_PATHS;
    json_t *entry =
        json_pack("{ss so sI so sb sI}", "kind", peer_kind_name(cohort->kind), "program",
                  json_text(cohort->program), "median", (json_int_t)cohort->median, "total",
                  describe_variation(&cohort->total), "hasPaths", cohort->has_paths, "pathsOmitted",
                  (json_int_t)(cohort->paths.count - shown));
    json_object_set_new(entry, "forked", json_boolean(cohort->forked));
    add_peers(page, cohort, entry);
    json_t *paths = page_list(entry, "paths");
    for (size_t i = 0; i < shown; i++) {
        const struct uneven_path *uneven = &cohort->paths.items[i];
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
    json_t *cohorts = json_array();
    size_t omitted = 0;
    VEC_EACH(cohort, imbalance->cohorts) {
        if (!cohort->total.max && !cohort->total.min) continue;
        if (json_array_size(cohorts) == MAX_COHORTS)
            omitted++;
        else
            json_array_append_new(cohorts, describe_cohort(page, report, metric, cohort));
    }
    if (json_array_size(cohorts))
        json_array_append_new(list, json_pack("{so sI sO sI}", "metric", json_text(metric->name),
                                              "marks", (json_int_t)imbalance->marks, "cohorts",
                                              cohorts, "cohortsOmitted", (json_int_t)omitted));
    json_decref(cohorts);
    imbalance_free(imbalance);
}

void page_add_imbalances(struct page *page, struct report *report, json_t *heap) {
    json_t *list = page_list(heap, "imbalances");
    VEC_EACH(metric, report->profile->metrics)
        if (selection_lists(report->selection, metric) && metric->additive)
            add_metric(page, report, metric, list);
}
