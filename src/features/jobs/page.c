/* page.c: how the run ended, and how each of a heap's metrics differs between ranks, processes or
 * threads. */
#include "base/text.h"
#include "features/jobs/feature.h"
#include "report/outcome.h"

enum { MAX_SETS = 8, MAX_PATHS = 40 };

static struct json *describe_variation(const struct variation *variation) {
    return JSON_OBJECT({"min", json_integer(variation->min)}, {"mean", json_real(variation->mean)},
                       {"max", json_integer(variation->max)},
                       {"deviation", json_real(variation->deviation)},
                       {"holder", json_integer(variation->holder)});
}

static void add_peers(struct page *page, const struct peer_set *peer_set, struct json *entry) {
    struct packed ids = {0};
    struct packed totals = {0};
    struct packed outliers = {0};
    VEC_EACH(peer, peer_set->peers) {
        packed_add(&ids, peer_set->kind == PEERS_THREADS ? peer->thread : peer->process);
        packed_add(&totals, peer->total);
        packed_add(&outliers, peer->outlier);
    }
    json_set(entry, "ids", page_column(page, &ids));
    json_set(entry, "totals", page_column(page, &totals));
    json_set(entry, "outliers", page_column(page, &outliers));
}

static struct json *describe_peer_set(struct page *page, struct report *report,
                                      const struct metric *metric,
                                      const struct peer_set *peer_set) {
    size_t shown = peer_set->paths.count < MAX_PATHS ? peer_set->paths.count : MAX_PATHS;
    struct json *entry = JSON_OBJECT({"kind", json_text(peer_kind_name(peer_set->kind))},
                                     {"program", json_text(peer_set->program)},
                                     {"median", json_integer(peer_set->median)},
                                     {"total", describe_variation(&peer_set->total)},
                                     {"hasPaths", json_bool(peer_set->has_paths)},
                                     {"pathsOmitted", json_integer(peer_set->paths.count - shown)},
                                     {"forked", json_bool(peer_set->forked)});
    add_peers(page, peer_set, entry);
    struct json *paths = json_set_array(entry, "paths");
    for (size_t i = 0; i < shown; i++) {
        const struct uneven_path *uneven = &peer_set->paths.items[i];
        struct json *path = describe_variation(&uneven->variation);
        json_set(path, "path",
                 page_path(page, report, report_folding(report, metric), uneven->path));
        json_append(paths, path);
    }
    return entry;
}

static void add_metric(struct page *page, struct report *report, const struct metric *metric,
                       struct json *list) {
    struct imbalance *imbalance = imbalance_new(report->selection, metric);
    struct json *peer_sets = json_array();
    size_t omitted = 0;
    VEC_EACH(peer_set, imbalance->peer_sets) {
        if (!peer_set->total.max && !peer_set->total.min) continue;
        if (json_count(peer_sets) == MAX_SETS)
            omitted++;
        else
            json_append(peer_sets, describe_peer_set(page, report, metric, peer_set));
    }
    if (json_count(peer_sets))
        json_append(list,
                    JSON_OBJECT({"metric", json_text(metric->name)},
                                {"marks", json_integer(imbalance->marks)}, {"cohorts", peer_sets},
                                {"cohortsOmitted", json_integer(omitted)}));
    else
        json_free(peer_sets);
    imbalance_free(imbalance);
}

struct json *imbalances_page(struct page *page, struct report *report) {
    struct json *list = json_array();
    VEC_EACH(metric, report->profile->metrics)
        if (selection_lists(report->selection, metric) && metric->additive)
            add_metric(page, report, metric, list);
    return list;
}

/* Doubts that have one consequence share a sentence. */
static struct json *describe_doubts(const struct selection *selection) {
    struct ending_doubts doubts = endings_of_run(selection);
    struct json *list = json_array();
    char *text = NULL;
    VEC_EACH(doubt, doubts) {
        text_append(&text, "%s; ", doubt->cause);
        if (doubt + 1 < doubts.items + doubts.count && doubt[1].consequence == doubt->consequence)
            continue;
        text_append(&text, "%s", doubt->consequence);
        json_append(list, json_take_text(text_safe(text)));
        free(text);
        text = NULL;
    }
    endings_free(&doubts);
    return list;
}

struct json *outcome_page(struct page *page, struct report *report) {
    (void)page;
    struct outcome outcome = outcome_of(report->selection);
    struct json *entry = JSON_OBJECT(
        {"command", json_text(selection_first_process(report->selection)->command)},
        {"ending", json_text(outcome.ending)}, {"duration", json_integer(outcome.duration_ns)},
        {"counts", json_text(outcome.counts)}, {"doubts", describe_doubts(report->selection)});
    outcome_free(&outcome);
    return entry;
}
