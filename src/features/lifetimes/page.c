/* page.c: the lifetimes of each call path and thread, which the page adds up under its filters. */
#include "features/lifetimes/feature.h"

/* A call path that frees, with and without folding. */
static struct json *describe_free(struct page *page, struct report *report,
                                  const struct folding *folding, const struct folding *unfolded,
                                  uint32_t path) {
    if (!path) return json_null();
    return JSON_ARRAY(page_path(page, report, folding, path),
                      page_path(page, report, unfolded, path));
}

/* The page names a merged file's process group as a thread past the real ones. */
static int64_t thread_of(const struct profile *profile, const struct lifetime *row) {
    uint32_t group =
        profile->processes.items[profile->threads.items[row->thread].process].process_group;
    return group ? (int64_t)profile->threads.count + group : row->thread;
}

struct json *lifetimes_page(struct page *page, struct report *report) {
    struct selection of_malloc = *report->selection;
    of_malloc.heap = report->profile->strings.texts.items[0];
    const struct metric *metric = selection_measured(&of_malloc, "short_lived_count");
    if (!metric) return NULL;
    struct json *root = json_object();
    struct json *labels = json_set_array(root, "labels");
    for (size_t number = 0; number < LIFETIME_CLASSES; number++)
        json_append(labels, json_take_text(lifetime_class_label(number)));
    json_set(root, "shortClasses", json_integer(SHORT_LIFETIME_CLASSES));
    struct json *frees = json_set_array(root, "frees");

    static const char *const names[] = {"nodes", "threads", "classes", "freedAt", "counts"};
    struct packed columns[COUNT_OF(names)] = {0};
    struct idmap free_ids = {0};
    struct folding *unfolded =
        folding_new(report->profile, FOLD_NOTHING, &(struct fold_options){.keep_frames = true});
    struct lifetimes lifetimes = lifetimes_read(&of_malloc);
    VEC_EACH(row, lifetimes) {
        uint32_t id = idmap_add(&free_ids, row->freed_at, json_count(frees));
        if (id == json_count(frees))
            json_append(frees, describe_free(page, report, report_folding(report, metric), unfolded,
                                             row->freed_at));
        const int64_t values[] = {page->nodes[row->path], thread_of(report->profile, row),
                                  row->lifetime, id, row->count};
        for (size_t c = 0; c < COUNT_OF(names); c++) packed_add(&columns[c], values[c]);
    }
    for (size_t c = 0; c < COUNT_OF(names); c++)
        json_set(root, names[c], page_column(page, &columns[c]));
    VEC_FREE(lifetimes);
    idmap_free(&free_ids);
    folding_free(unfolded);
    return root;
}
