/* canonical_order.c: an accumulator's ids follow the order of its inputs. Here they come to follow
 * content: each table is sorted once those that it refers to have been. */
#include "model/load/accumulator.h"

struct ordering {
    struct accumulator *accumulator;
    const struct profile *profile;
    struct merged *merged;
    /* From the accumulator's ids to the file's. */
    struct idmap strings; /* by address */
    uint32_t *modules, *functions, *frames, *paths, *process_groups;
};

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

/* Sorts all but record 0 by all their fields. Returns each one's new id. */
static uint32_t *renumber(void *records, size_t count, size_t size) {
    char *before = xmemdup(records, count * size, count * size);
    uint32_t *order = xcalloc(count, sizeof *order);
    uint32_t *ids = xcalloc(count, sizeof *ids);
    for (uint32_t i = 0; i < count; i++) order[i] = i;
    qsort_r(order + 1, count - 1, sizeof *order, by_record,
            &(struct sorting){before, size, size / sizeof(uint32_t)});
    for (uint32_t i = 0; i < count; i++) {
        ids[order[i]] = i;
        memcpy((char *)records + i * size, before + order[i] * size, size);
    }
    free(order);
    free(before);
    return ids;
}

static void sort_by_fields(void *records, size_t count, size_t size, size_t fields) {
    if (count) qsort_r(records, count, size, by_fields, &(struct sorting){.fields = fields});
}

#define RENUMBER(vec) renumber((vec).items, (vec).count, sizeof *(vec).items)
#define SORT(vec, fields) sort_by_fields((vec).items, (vec).count, sizeof *(vec).items, fields)

static int by_text(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void order_strings(struct ordering *ordering) {
    const struct profile *profile = ordering->profile;
    const struct accumulator *accumulator = ordering->accumulator;
    char *const *texts = profile->strings.texts.items;
    VEC(const char *) used = {0};
    VEC_EACH(module, profile->modules) VEC_PUSH(used, module->path);
    VEC_EACH(function, profile->functions) VEC_PUSH(used, function->name);
    VEC_EACH(frame, profile->frames) VEC_PUSH(used, frame->file ? frame->file : texts[0]);
    VEC_EACH(linkage, profile->linkages) VEC_PUSH(used, linkage->text ? linkage->text : texts[0]);
    VEC_EACH(process_group, accumulator->process_groups) VEC_PUSH(used, texts[process_group->key]);
    VEC_EACH(problem, accumulator->problems) VEC_PUSH(used, texts[problem->text]);
    VEC_EACH(member, accumulator->members) {
        VEC_PUSH(used, texts[member->file]);
        VEC_PUSH(used, texts[member->damage]);
    }
    VEC_SORT(used, by_text);
    VEC_EACH(text, used)
        if (text == used.items || *text != text[-1])
            idmap_add(&ordering->strings, (uintptr_t)*text,
                      bytes_add_string(&ordering->merged->strings, *text));
    VEC_FREE(used);
}

static uint32_t string_at(const struct ordering *ordering, const char *text) {
    return text ? idmap_find(&ordering->strings, (uintptr_t)text) : 0;
}

static uint32_t string_of(const struct ordering *ordering, uint32_t id) {
    return string_at(ordering, ordering->profile->strings.texts.items[id]);
}

static void order_frames(struct ordering *ordering) {
    const struct profile *profile = ordering->profile;
    struct merged *merged = ordering->merged;
    VEC_EACH(module, profile->modules)
        VEC_PUSH(merged->modules, (struct merged_module_record){string_at(ordering, module->path),
                                                                module->flags, module->quality});
    ordering->modules = RENUMBER(merged->modules);
    VEC_EACH(function, profile->functions)
        VEC_PUSH(merged->functions,
                 (struct merged_function_record){string_at(ordering, function->name),
                                                 ordering->modules[function->module],
                                                 function->kind, function->unnamed});
    ordering->functions = RENUMBER(merged->functions);
    VEC_EACH(frame, profile->frames)
        VEC_PUSH(merged->frames, (struct merged_frame_record){
                                     ordering->functions[frame->function],
                                     string_at(ordering, frame->file), frame->line, frame->inlined,
                                     frame->version, frame->overload, frame->allocators});
    ordering->frames = RENUMBER(merged->frames);
    VEC_EACH(call, ordering->accumulator->loader.call_list)
        VEC_PUSH(merged->calls,
                 (struct merged_call_record){ordering->frames[*call >> 32], (uint32_t)*call});
    SORT(merged->calls, 2);
    for (size_t frame = 1; frame < profile->frames.count; frame++)
        FRAME_EACH_LINKAGE(linkage, profile, &profile->frames.items[frame])
            VEC_PUSH(merged->linkages,
                     (struct merged_linkage_record){ordering->frames[frame],
                                                    string_at(ordering, linkage->text)});
    SORT(merged->linkages, 2);
}

/* Breadth first, and siblings by their frames. */
static void order_paths(struct ordering *ordering) {
    const struct labelled_tree *tree = &ordering->profile->paths;
    struct queued {
        uint32_t frame, node;
    } *queue = xcalloc(tree->nodes.count, sizeof *queue);
    ordering->paths = xcalloc(tree->nodes.count, sizeof *ordering->paths);
    for (uint32_t id = 0, end = 1; id < end; id++) {
        const struct tree_node *node = &tree->nodes.items[queue[id].node];
        ordering->paths[queue[id].node] = id;
        VEC_PUSH(ordering->merged->paths,
                 (struct node_record){ordering->paths[node->parent], queue[id].frame});
        uint32_t first = end;
        for (uint32_t child = node->first_child; child;
             child = tree->nodes.items[child].next_sibling)
            queue[end++] = (struct queued){ordering->frames[tree->nodes.items[child].label], child};
        sort_by_fields(queue + first, end - first, sizeof *queue, 1);
    }
    free(queue);
}

/* The large tables move out of the accumulator, so that there are never two copies of them. */
#define MOVE(to, from) \
    ((to).items = (from).items, (to).count = (to).capacity = (from).count, (from).items = NULL)

static void order_figures(struct ordering *ordering) {
    struct accumulator *accumulator = ordering->accumulator;
    struct merged *merged = ordering->merged;
    VEC_EACH(process_group, accumulator->process_groups)
        VEC_PUSH(merged->process_groups,
                 (struct process_group_record){string_of(ordering, process_group->key),
                                               process_group->metric_count});
    ordering->process_groups = RENUMBER(merged->process_groups);
    MOVE(merged->sites, accumulator->sites.list);
    VEC_EACH(site, merged->sites) {
        site->process_group = ordering->process_groups[site->process_group];
        site->place = ordering->paths[site->place];
    }
    SORT(merged->sites, 4);
    MOVE(merged->losses, accumulator->losses);
    VEC_EACH(loss, merged->losses) {
        loss->process_group = ordering->process_groups[loss->process_group];
        loss->path = ordering->paths[loss->path];
        loss->owner = ordering->paths[loss->owner];
    }
    SORT(merged->losses, 4);
}

static void order_spreads(struct ordering *ordering) {
    const struct accumulator *accumulator = ordering->accumulator;
    uint32_t *order = xcalloc(accumulator->process_groups.count, sizeof *order);
    for (uint32_t id = 0; id < accumulator->process_groups.count; id++)
        order[ordering->process_groups[id]] = id;
    for (uint32_t id = 1; id < accumulator->process_groups.count; id++) {
        const struct accumulator_process_group *process_group =
            &accumulator->process_groups.items[order[id]];
        for (uint32_t metric = 0; metric < process_group->metric_count; metric++) {
            struct spreads *spreads = &process_group->spreads[metric];
            VEC_EACH(spread, spreads->list) {
                spread->process_group = id;
                spread->metric = metric;
                spread->path = ordering->paths[spread->path];
            }
            SORT(spreads->list, 3);
            VEC_EACH(spread, spreads->list) VEC_PUSH(ordering->merged->spreads, *spread);
            spreads_free(spreads);
        }
    }
    free(order);
}

static void order_members(struct ordering *ordering) {
    struct accumulator *accumulator = ordering->accumulator;
    struct merged *merged = ordering->merged;
    MOVE(merged->members, accumulator->members);
    SORT(merged->members, 2);
    VEC_EACH(member, merged->members) {
        member->summary_offset =
            bytes_add(&merged->summaries, accumulator->summaries.items + member->summary_offset,
                      member->summary_size);
        member->process_group = ordering->process_groups[member->process_group];
        member->file = string_of(ordering, member->file);
        member->damage = string_of(ordering, member->damage);
    }
    VEC_EACH(problem, accumulator->problems) problem->text = string_of(ordering, problem->text);
    SORT(accumulator->problems, 2);
    VEC_EACH(problem, accumulator->problems)
        if (problem == accumulator->problems.items || problem->text != problem[-1].text)
            VEC_PUSH(merged->problems, *problem);
}

struct merged accumulator_finish(struct accumulator *accumulator) {
    struct merged merged = {0};
    struct ordering ordering = {accumulator, accumulator->loader.profile, .merged = &merged};
    order_strings(&ordering);
    order_frames(&ordering);
    order_paths(&ordering);
    order_figures(&ordering);
    order_spreads(&ordering);
    order_members(&ordering);
    uint32_t *maps[] = {ordering.modules, ordering.functions, ordering.frames, ordering.paths,
                        ordering.process_groups};
    for (size_t i = 0; i < COUNT_OF(maps); i++) free(maps[i]);
    idmap_free(&ordering.strings);
    accumulator_free(accumulator);
    return merged;
}
