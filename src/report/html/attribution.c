/* attribution.c: what the model says of each node of the page's tree. With it, the page can add up
 * a table of places under its own filters, and get the rows of `--view sites`. */
#include "base/text.h"
#include "model/attribution/library_call.h"
#include "report/general/sites.h"
#include "report/html/page.h"

/* The levels from each node up to its nearest caller that is worth naming. */
static struct json *callers_column(struct page *page, const struct profile *profile,
                                   const struct folding *folding) {
    struct packed column = {0};
    VEC_EACH(origin, page->origins) {
        /* A sum of smaller paths belongs to its parent. */
        int64_t levels = !*origin && origin != page->origins.items;
        bool is_site = *origin && (!folding->sites || folding->sites[*origin] == *origin);
        bool is_named = *origin && folding->roles[path_frame_id(profile, *origin)] != ROLE_LIBRARY;
        uint32_t caller = is_site || is_named ? sites_next_caller(profile, folding, *origin) : 0;
        for (uint32_t at = *origin; caller && at != caller; at = path_parent(profile, at)) levels++;
        packed_add(&column, levels);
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
    struct json *callers = JSON_ARRAY(callers_column(page, profile, &none));
    struct json *calls = JSON_ARRAY(json_null());
    free(none.roles);
    struct interned labels = {0};
    intern(&labels, "");
    for (enum page_fold fold = FOLDS_SIZED; fold <= FOLDS_OTHER; fold++) {
        const struct folding *folding =
            report_folding(report, &(struct metric){.sized = fold == FOLDS_SIZED});
        json_append(callers, callers_column(page, profile, folding));
        json_append(calls, calls_column(page, profile, folding, &labels));
    }
    struct json *texts = json_array();
    VEC_EACH(label, labels.texts) json_append(texts, json_take_text(text_safe(*label)));
    interned_free(&labels);
    json_set(page->root, "attribution",
             JSON_OBJECT({"callers", callers}, {"calls", calls}, {"callLabels", texts}));
}

struct json *page_path_nodes(struct page *page, const struct ranking *paths) {
    VEC_EACH(path, *paths)
        if (page->origins.items[page->nodes[path->row]] != path->row) return json_null();
    struct packed column = {0};
    VEC_EACH(path, *paths) packed_add(&column, page->nodes[path->row]);
    return page_column(page, &column);
}
