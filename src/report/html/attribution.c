/* attribution.c: what the model says of each node of the page's tree. With it, the page can add up
 * a table of places under its own filters, and get the rows of `--view sites`. */
#include "base/text.h"
#include "model/attribution/library_call.h"
#include "report/general/sites.h"
#include "report/html/page.h"

/* The levels from each node up to its nearest caller that is worth naming. They are written as
 * their difference from `previous`, which they replace: foldings mostly agree, and zeros take no
 * room. */
static struct json *callers_column(struct page *page, const struct profile *profile,
                                   const struct folding *folding, int32_t *previous) {
    struct packed column = {0};
    for (size_t node = 0; node < page->origins.count; node++) {
        uint32_t path = page->origins.items[node];
        int32_t levels = node && !path; /* a sum of smaller paths belongs to its parent */
        uint32_t caller = path ? sites_next_caller(profile, folding, path) : 0;
        for (; caller && path != caller; path = path_parent(profile, path)) levels++;
        packed_add(&column, levels - previous[node]);
        previous[node] = levels;
    }
    return page_column(page, &column);
}

/* Each node's library call, as an id in `labels`. */
static struct json *calls_column(struct page *page, const struct profile *profile,
                                 const struct folding *folding, struct interned *labels) {
    struct packed column = {0};
    uint32_t *by_frame = xcalloc(profile->frames.count, sizeof *by_frame);
    VEC_EACH(origin, page->origins) {
        uint32_t call = library_call(profile, folding, *origin);
        uint32_t *id = &by_frame[path_frame_id(profile, call)];
        if (call && !*id) {
            char *label = library_call_label(profile, folding, *origin);
            *id = intern(labels, label);
            free(label);
        }
        packed_add(&column, *id);
    }
    free(by_frame);
    return page_column(page, &column);
}

void page_add_attribution(struct page *page, struct report *report) {
    const struct profile *profile = report->profile;
    struct folding none = {.roles = xcalloc(profile->frames.count, 1)};
    int32_t *levels = xcalloc(page->origins.count, sizeof *levels);
    struct json *callers = JSON_ARRAY(callers_column(page, profile, &none, levels));
    struct json *calls = JSON_ARRAY(json_null());
    free(none.roles);
    struct interned labels = {0};
    intern(&labels, "");
    for (enum page_fold fold = FOLDS_SIZED; fold <= FOLDS_OTHER; fold++) {
        const struct folding *folding =
            report_folding(report, &(struct metric){.sized = fold == FOLDS_SIZED});
        json_append(callers, callers_column(page, profile, folding, levels));
        json_append(calls, calls_column(page, profile, folding, &labels));
    }
    free(levels);
    struct json *texts = json_array();
    VEC_EACH(label, labels.texts) json_append(texts, json_take_text(text_safe(*label)));
    interned_free(&labels);
    json_set(page->root, "attribution",
             JSON_OBJECT({"callers", callers}, {"calls", calls}, {"callLabels", texts},
                         {"callersShown", json_integer(SITES_CALLERS_SHOWN)},
                         {"negligiblePart", json_integer(NEGLIGIBLE_PART)},
                         {"leastCallPart", json_integer(LEAST_CALL_PART)}));
}

struct json *page_path_nodes(struct page *page, const struct ranking *paths) {
    VEC_EACH(path, *paths)
        if (page->origins.items[page->nodes[path->row]] != path->row) return json_null();
    struct packed column = {0};
    VEC_EACH(path, *paths) packed_add(&column, page->nodes[path->row]);
    return page_column(page, &column);
}
