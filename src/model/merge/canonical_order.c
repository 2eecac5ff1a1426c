/* canonical_order.c: each table is sorted once those that it refers to have been. */
#include "model/merge/canonical_order.h"

#include "model/load/steps.h"
#include "store/schema.h"

struct ordering {
    struct loader *loader;
    struct merged *merged;
    struct idmap texts;   /* from the address of one of the profile's strings to its id */
    struct idmap strings; /* from each old id to the new one */
    uint32_t *ids[TABLE_PROCESS_GROUPS - TABLE_MEMBERS + 1]; /* the same for each table, in turn */
};

static uint32_t new_id(void *context, uint32_t table, uint32_t id) {
    const struct ordering *ordering = context;
    return table == TABLE_STRINGS ? idmap_find(&ordering->strings, id)
                                  : ordering->ids[table - TABLE_MEMBERS][id];
}

/* Records are ordered by their leading 32-bit fields. */
struct sorting {
    const char *records;
    size_t size, fields;
};

static int by_fields(const void *left, const void *right, void *context) {
    const uint32_t *a = left;
    const uint32_t *b = right;
    for (size_t i = 0; i < ((const struct sorting *)context)->fields; i++)
        if (a[i] != b[i]) return ORDER(a[i], b[i]);
    return 0;
}

static int by_record(const void *left, const void *right, void *context) {
    const struct sorting *sorting = context;
    return by_fields(sorting->records + *(const uint32_t *)left * sorting->size,
                     sorting->records + *(const uint32_t *)right * sorting->size, context);
}

static void sort_by_fields(void *records, size_t count, size_t size, size_t fields) {
    if (count) qsort_r(records, count, size, by_fields, &(struct sorting){.fields = fields});
}

/* For a table that nothing refers to. */
static void sort_table(struct ordering *ordering, uint32_t type, size_t fields) {
    struct stored_table table = merged_table(ordering->merged, type);
    table_translate_ids(type, (void *)table.records, table.count, new_id, ordering);
    sort_by_fields((void *)table.records, table.count, table.record_size, fields);
}

/* Sorts all but record 0 by all their fields, and notes each one's new id. */
static void renumber_table(struct ordering *ordering, uint32_t type) {
    struct stored_table table = merged_table(ordering->merged, type);
    char *records = (char *)table.records;
    size_t count = table.count;
    size_t size = table.record_size;
    table_translate_ids(type, records, count, new_id, ordering);
    char *before = xmemdup(records, count * size, count * size);
    uint32_t *order = xcalloc(count, sizeof *order);
    uint32_t *ids = ordering->ids[type - TABLE_MEMBERS] = xcalloc(count, sizeof *ids);
    for (uint32_t i = 0; i < count; i++) order[i] = i;
    qsort_r(order + 1, count - 1, sizeof *order, by_record,
            &(struct sorting){before, size, size / sizeof(uint32_t)});
    for (uint32_t i = 0; i < count; i++) {
        ids[order[i]] = i;
        memcpy(records + i * size, before + order[i] * size, size);
    }
    free(order);
    free(before);
}

static uint32_t string_at(struct ordering *ordering, const char *text) {
    uint32_t id = idmap_find(&ordering->texts, (uintptr_t)text);
    if (id != IDMAP_NONE) return id;
    return idmap_add(&ordering->texts, (uintptr_t)text,
                     bytes_add_string(&ordering->merged->strings, text));
}

/* Until now these were in the profile. They keep its ids. */
static void store_frames(struct ordering *ordering) {
    const struct profile *profile = ordering->loader->profile;
    struct merged *merged = ordering->merged;
    VEC_EACH(module, profile->modules)
        VEC_PUSH(merged->modules, (struct merged_module_record){string_at(ordering, module->path),
                                                                module->flags, module->quality});
    VEC_EACH(function, profile->functions)
        VEC_PUSH(merged->functions, (struct merged_function_record){
                                        string_at(ordering, function->name), function->module,
                                        function->kind, function->unnamed});
    VEC_EACH(frame, profile->frames) {
        uint32_t id = VEC_PUSH(merged->frames,
                               (struct merged_frame_record){
                                   frame->function, string_at(ordering, frame->file), frame->line,
                                   frame->inlined, frame->version, frame->overload,
                                   frame->allocators, frame->element_size, 0});
        FRAME_EACH_LINKAGE(linkage, profile, frame)
            VEC_PUSH(merged->linkages,
                     (struct merged_linkage_record){id, string_at(ordering, linkage->text)});
    }
    VEC_EACH(call, ordering->loader->call_list)
        VEC_PUSH(merged->calls, (struct merged_call_record){*call >> 32, (uint32_t)*call});
}

static int by_text(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void order_strings(struct ordering *ordering) {
    struct bytes old = ordering->merged->strings;
    VEC(const char *) texts = {0};
    for (size_t id = 0; id < old.count; id += strlen(old.items + id) + 1)
        VEC_PUSH(texts, old.items + id);
    VEC_SORT(texts, by_text);
    ordering->merged->strings = (struct bytes){0};
    uint32_t id = 0;
    VEC_EACH(text, texts) {
        if (text == texts.items || strcmp(*text, text[-1]) != 0)
            id = bytes_add_string(&ordering->merged->strings, *text);
        idmap_add(&ordering->strings, *text - old.items, id);
    }
    VEC_FREE(texts);
    VEC_FREE(old);
}

/* Breadth first, and siblings by their frames. */
static void order_paths(struct ordering *ordering) {
    const struct labelled_tree *tree = &ordering->loader->profile->paths;
    struct queued {
        uint32_t frame, node;
    } *queue = xcalloc(tree->nodes.count, sizeof *queue);
    uint32_t *ids = ordering->ids[TABLE_MERGED_PATHS - TABLE_MEMBERS] =
        xcalloc(tree->nodes.count, sizeof *ids);
    const uint32_t *frames = ordering->ids[TABLE_MERGED_FRAMES - TABLE_MEMBERS];
    for (uint32_t id = 0, end = 1; id < end; id++) {
        const struct tree_node *node = &tree->nodes.items[queue[id].node];
        ids[queue[id].node] = id;
        VEC_PUSH(ordering->merged->paths, (struct node_record){ids[node->parent], queue[id].frame});
        uint32_t first = end;
        for (uint32_t child = node->first_child; child;
             child = tree->nodes.items[child].next_sibling)
            queue[end++] = (struct queued){frames[tree->nodes.items[child].label], child};
        sort_by_fields(queue + first, end - first, sizeof *queue, 1);
    }
    free(queue);
}

/* Each list is freed once it is stored, so that there are never two copies of them all. */
static void order_spreads(struct ordering *ordering) {
    struct merged *merged = ordering->merged;
    uint32_t *old_ids = xcalloc(merged->process_groups.count, sizeof *old_ids);
    for (uint32_t id = 0; id < merged->process_groups.count; id++)
        old_ids[new_id(ordering, TABLE_PROCESS_GROUPS, id)] = id;
    for (uint32_t id = 1; id < merged->process_groups.count; id++) {
        for (uint32_t metric = 0; metric < merged->process_groups.items[id].metric_count;
             metric++) {
            struct spreads *spreads =
                accumulator_spreads(&ordering->loader->sums, old_ids[id], metric);
            VEC_EACH(spread, spreads->list) {
                spread->process_group = id;
                spread->metric = metric;
                spread->path = new_id(ordering, TABLE_MERGED_PATHS, spread->path);
            }
            sort_by_fields(spreads->list.items, spreads->list.count, sizeof *spreads->list.items,
                           3);
            VEC_EACH(spread, spreads->list) VEC_PUSH(merged->spreads, *spread);
            spreads_free(spreads);
        }
    }
    free(old_ids);
}

/* They follow their members, which are sorted. */
static void order_summaries(struct merged *merged) {
    struct bytes old = merged->summaries;
    merged->summaries = (struct bytes){0};
    VEC_EACH(member, merged->members)
        member->summary_offset =
            bytes_add(&merged->summaries, old.items + member->summary_offset, member->summary_size);
    VEC_FREE(old);
}

static void drop_repeated_problems(struct merged *merged) {
    size_t kept = 0;
    VEC_EACH(problem, merged->problems)
        if (!kept || problem->text != merged->problems.items[kept - 1].text)
            merged->problems.items[kept++] = *problem;
    merged->problems.count = kept;
}

struct merged loader_finish_merge(struct loader *loader) {
    struct merged merged = loader->merged;
    loader->merged = (struct merged){0};
    struct ordering ordering = {.loader = loader, .merged = &merged};
    store_frames(&ordering);
    order_strings(&ordering);
    renumber_table(&ordering, TABLE_MERGED_MODULES);
    renumber_table(&ordering, TABLE_MERGED_FUNCTIONS);
    renumber_table(&ordering, TABLE_MERGED_FRAMES);
    renumber_table(&ordering, TABLE_PROCESS_GROUPS);
    order_paths(&ordering);
    sort_table(&ordering, TABLE_MERGED_CALLS, 2);
    sort_table(&ordering, TABLE_MERGED_LINKAGES, 2);
    sort_table(&ordering, TABLE_MERGED_SITES, 4);
    sort_table(&ordering, TABLE_MERGED_LOSSES, 4);
    sort_table(&ordering, TABLE_MERGED_LIFETIMES, 5);
    sort_table(&ordering, TABLE_MEMBERS, 2);
    sort_table(&ordering, TABLE_MEMBER_NODES, 3);
    sort_table(&ordering, TABLE_MERGED_PROBLEMS, 2);
    order_spreads(&ordering);
    order_summaries(&merged);
    drop_repeated_problems(&merged);
    for (size_t i = 0; i < COUNT_OF(ordering.ids); i++) free(ordering.ids[i]);
    idmap_free(&ordering.texts);
    idmap_free(&ordering.strings);
    loader_free(loader);
    return merged;
}
