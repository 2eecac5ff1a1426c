/* imbalance_page.c: how each of a heap's metrics differs between ranks, processes or threads, for
 * the whole profile and for each choice of the page's filters that there is room for. */
#include "features/jobs/feature.h"
#include "report/html/process_sets.h"

enum { MAX_SETS = 8, MAX_PATHS = 40 };
/* The room for the filters' choices is counted in rows of a table, at some 200 bytes of JSON each.
 * Going through the profile for a metric is charged too, so that the time is bounded. */
enum { MAX_ROWS = 30000, PEERS_IN_A_ROW = 32, ITEMS_READ_FOR_A_ROW = 4096 };

struct room {
    size_t rows; /* that are used */
    /* For each process: it is an outlier, or has the most of some path, so people will choose it.
     */
    bool *stands_out;
};

struct writer {
    struct page *page;
    struct report *report;
    struct room *room;
    bool is_whole;
};

static struct json *describe_variation(const struct variation *variation) {
    return JSON_OBJECT({"min", json_integer(variation->min)},
                       {"mean", json_integer(variation_rounded(variation->mean))},
                       {"max", json_integer(variation->max)},
                       {"deviation", json_integer(variation_rounded(variation->deviation))},
                       {"holder", json_integer(variation->holder)});
}

static void add_peers(struct page *page, const struct peer_set *peer_set, struct json *entry) {
    struct packed ids = {0};
    struct packed totals = {0};
    struct packed outliers = {0};
    VEC_EACH(peer, peer_set->peers) {
        packed_add(&ids, peer_set->kind == PEERS_THREADS ? peer->thread : peer->process);
        packed_add(&totals, peer->total);
    }
    VEC_EACH(outlier, peer_set->outliers) packed_add(&outliers, outlier->row);
    json_set(entry, "ids", page_column(page, &ids));
    json_set(entry, "totals", page_column(page, &totals));
    json_set(entry, "outliers", page_column(page, &outliers));
}

static void note_who_stands_out(struct room *room, const struct peer_set *peer_set) {
    const struct peer *peers = peer_set->peers.items;
    for (size_t i = 0; i < IMBALANCE_PATHS; i++) {
        if (i < peer_set->outliers.count)
            room->stands_out[peers[peer_set->outliers.items[i].row].process] = true;
        if (i < peer_set->paths.count)
            room->stands_out[peers[peer_set->paths.items[i].variation.holder].process] = true;
    }
}

static struct json *describe_peer_set(const struct writer *writer, const struct metric *metric,
                                      const struct peer_set *peer_set) {
    size_t limit = writer->is_whole ? MAX_PATHS : IMBALANCE_PATHS;
    size_t shown = peer_set->paths.count < limit ? peer_set->paths.count : limit;
    struct json *entry = JSON_OBJECT({"kind", json_text(peer_kind_name(peer_set->kind))},
                                     {"program", json_text(peer_set->program)},
                                     {"median", json_integer(peer_set->median)},
                                     {"total", describe_variation(&peer_set->total)},
                                     {"hasPaths", json_bool(peer_set->has_paths)},
                                     {"pathsOmitted", json_integer(peer_set->paths.count - shown)},
                                     {"forked", json_bool(peer_set->forked)});
    add_peers(writer->page, peer_set, entry);
    struct json *paths = json_set_array(entry, "paths");
    struct path_labels labels = uneven_path_labels(writer->report, metric, peer_set, shown);
    for (size_t i = 0; i < shown; i++) {
        const struct uneven_path *uneven = &peer_set->paths.items[i];
        struct json *path = describe_variation(&uneven->variation);
        json_set(path, "path",
                 page_labelled_path(writer->page, writer->report, &labels, uneven->path));
        json_append(paths, path);
    }
    path_labels_free(&labels);
    if (writer->is_whole) note_who_stands_out(writer->room, peer_set);
    writer->room->rows += 1 + shown + peer_set->peers.count / PEERS_IN_A_ROW;
    return entry;
}

static void add_metric(const struct writer *writer, const struct metric *metric,
                       struct json *list) {
    const struct selection *selection = writer->report->selection;
    const struct profile *profile = selection->profile;
    writer->room->rows +=
        (profile->paths.nodes.count + profile->threads.count + profile->groups.count) /
        ITEMS_READ_FOR_A_ROW;
    struct imbalance *imbalance = imbalance_new(selection, metric);
    const struct peer_set *odd =
        has_several_ranks(selection) ? imbalance_odd_ranks(imbalance) : NULL;
    struct json *peer_sets = json_array();
    size_t omitted = 0;
    VEC_EACH(peer_set, imbalance->peer_sets) {
        if (imbalance->marks & METRIC_UNKNOWN || (!peer_set->total.max && !peer_set->total.min))
            continue;
        if (json_count(peer_sets) == MAX_SETS)
            omitted++;
        else
            json_append(peer_sets, describe_peer_set(writer, metric, peer_set));
    }
    if (json_count(peer_sets))
        json_append(list,
                    JSON_OBJECT({"metric", json_text(metric->name)},
                                {"marks", json_integer(imbalance->marks)}, {"cohorts", peer_sets},
                                {"cohortsOmitted", json_integer(omitted)},
                                {"hasOddRanks", json_bool(odd)}));
    else
        json_free(peer_sets);
    imbalance_free(imbalance);
}

static struct json *describe_process_set(struct page *page, struct report *report,
                                         const struct process_set *set) {
    struct writer writer = {page, report, set->context, set->is_whole};
    const struct profile *profile = report->profile;
    size_t threads = 0;
    bool stands_out = false;
    SELECTION_EACH_PROCESS(process, report->selection) {
        stands_out |= writer.room->stands_out[process - profile->processes.items];
        for (uint32_t i = 0; i < process->thread_count; i++)
            threads += profile->threads.items[process->first_thread + i].record.members;
    }
    bool has_peers = threads > 1 || set->is_whole;
    if (has_peers && writer.room->rows > (size_t)MAX_ROWS * (stands_out ? 2 : 1)) return NULL;
    struct json *list = json_array();
    VEC_EACH(metric, profile->metrics)
        if (has_peers && selection_lists(report->selection, metric) && metric->additive)
            add_metric(&writer, metric, list);
    return JSON_OBJECT({"metrics", list});
}

struct json *imbalances_page(struct page *page, struct report *report) {
    struct room room = {0, xcalloc(report->profile->processes.count, sizeof(bool))};
    struct json *list = page_by_process_set(page, report, describe_process_set, &room);
    free(room.stands_out);
    return list;
}

struct json *compared_page(struct page *page, struct report *report) {
    (void)page;
    struct json *names = json_array();
    struct compared metrics = metrics_to_compare(report);
    VEC_EACH(metric, metrics) json_append(names, json_text((*metric)->name));
    VEC_FREE(metrics);
    return names;
}
