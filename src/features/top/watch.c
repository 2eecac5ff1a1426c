#include "features/top/watch.h"

#include <math.h>

#include "base/bytes.h"
#include "base/text.h"
#include "model/attribution/library_call.h"
#include "report/notices.h"

const struct process *watch_process(const struct watch *watch) {
    VEC_EACH(process, watch->profile->processes)
        if (watch->file && strcmp(process->file, watch->file) == 0) return process;
    return NULL;
}

void watch_restart(struct watch *watch) { watch->first_ns = 0; }

void watch_choose_process(struct watch *watch, const struct process *process) {
    watch->file = process ? intern_text(&watch->texts, process->file) : NULL;
    watch_restart(watch);
}

void watch_step_process(struct watch *watch, int direction) {
    const struct process *processes = watch->profile->processes.items;
    const struct process *shown = watch_process(watch);
    size_t all = watch->profile->processes.count;
    size_t at = shown ? (size_t)(shown - processes) : all;
    do {
        at = (at + (direction > 0 ? 1 : all)) % (all + 1);
    } while (at != all && !processes[at].running);
    watch_choose_process(watch, at == all ? NULL : &processes[at]);
}

/* Once a process has ended, what it did not free is no longer live. */
static bool select_processes(const struct watch *watch, struct selection *selection,
                             size_t *running, struct error *err) {
    const struct profile *profile = selection->profile;
    VEC_EACH(process, profile->processes)
        *running += process->running && image_is_running(process->image);
    for (size_t i = 0; i < profile->processes.count; i++) {
        const struct process *process = &profile->processes.items[i];
        selection->processes[i] =
            watch->file ? strcmp(process->file, watch->file) == 0 : process->running || !*running;
    }
    return !watch->heap || selection_set_heap(selection, watch->heap, err);
}

/* A label would not do as the key, as it grows when a namesake appears. */
static uint32_t place_of(struct watch *watch, uint32_t id) {
    const struct profile *profile = watch->profile;
    const struct frame *frame = &profile->frames.items[id];
    const struct function *function = &profile->functions.items[frame->function];
    char *key =
        text_format("%s\n%s\n%s\n%u", profile->modules.items[function->module].name, function->name,
                    frame->file ? frame->file : "", frame->line ? frame->line : frame->overload);
    char *label = frame_label(profile, id);
    uint32_t place = intern(&watch->places, key);
    if (place == watch->place_texts.count) VEC_PUSH(watch->place_texts, 0);
    watch->place_texts.items[place] = intern(&watch->texts, label);
    free(label);
    free(key);
    return place;
}

/* Returns the node in the watch's call tree for each of the profile's paths. */
static uint32_t *follow_paths(struct watch *watch, const struct folding *folding) {
    const struct profile *profile = watch->profile;
    uint32_t *labels = xcalloc(profile->frames.count, sizeof *labels);
    for (uint32_t frame = 1; frame < profile->frames.count; frame++)
        labels[frame] = place_of(watch, frame);
    uint32_t *nodes = xcalloc(profile->paths.nodes.count, sizeof *nodes);
    for (uint32_t path = 1; path < profile->paths.nodes.count; path++) {
        const struct tree_node *node = &profile->paths.nodes.items[path];
        uint32_t parent = nodes[node->parent];
        nodes[path] = tree_child(&watch->tree, parent, labels[node->label]);
        if (nodes[path] == watch->paths.count) VEC_PUSH(watch->paths, (struct watched_path){0});
        bool is_passed = folding->roles[path_frame_id(profile, node->parent)] == ROLE_LIBRARY;
        watch->paths.items[nodes[path]].caller =
            is_passed ? watch->paths.items[parent].caller : parent;
        watch->paths.items[nodes[path]].site = nodes[folding->sites[path]];
    }
    free(labels);
    return nodes;
}

/* Only for paths that have figures, as a label takes time to make. */
static void note_calls(struct watch *watch, const struct folding *folding, const uint32_t *nodes,
                       const struct sums *by_path) {
    const struct profile *profile = watch->profile;
    uint32_t *labels = xcalloc(profile->functions.count, sizeof *labels);
    for (uint32_t path = 1; path < profile->paths.nodes.count; path++) {
        if (sums_is_empty(by_path, path)) continue;
        uint32_t function = path_frame(profile, library_call(profile, folding, path))->function;
        if (function && !labels[function]) {
            char *label = library_call_label(profile, folding, path);
            labels[function] = label ? intern(&watch->texts, label) : 0;
            free(label);
        }
        watch->paths.items[nodes[path]].call = labels[function];
    }
    free(labels);
}

static void take_figures(struct watch *watch, struct report *report, uint64_t now_ns) {
    const struct folding *folding = report_folding(report, watch->amount);
    uint32_t *nodes = follow_paths(watch, folding);
    const struct metric *metrics[] = {watch->amount, watch->count};
    struct sums *by_path = sums_gather(report->selection, metrics, COUNT_OF(metrics), BY_PATH);
    note_calls(watch, folding, nodes, by_path);
    struct sums *sums = sums_regroup(by_path, nodes, watch->paths.count);
    double seconds = (double)(now_ns - watch->last_ns) / 1e9;
    for (size_t node = 0; node < watch->paths.count; node++) {
        struct watched_path *path = &watch->paths.items[node];
        int64_t amount = sums_value(sums, node, 0);
        int64_t count = sums_value(sums, node, 1);
        if (!watch->first_ns) path->first_amount = amount;
        path->figures[WATCH_AMOUNT] = (double)amount;
        path->figures[WATCH_GROWTH] = (double)amount - (double)path->first_amount;
        path->figures[WATCH_RATE] = watch->first_ns && count > path->last_count
                                        ? ((double)count - (double)path->last_count) / seconds
                                        : 0;
        path->last_count = count;
    }
    watch->marks = sums_marks(sums, 0);
    watch->last_ns = now_ns;
    if (!watch->first_ns) watch->first_ns = now_ns;
    sums_free(sums);
    sums_free(by_path);
    free(nodes);
}

static size_t count_warnings(const struct selection *selection) {
    struct notices notices = notices_collect(selection);
    size_t count = 0;
    VEC_EACH(notice, notices.list) count += notice->level == NOTE_WARNING;
    notices_free(&notices);
    return count;
}

static bool adopt(struct watch *watch, struct profile *profile, struct selection *selection,
                  uint64_t now_ns, struct error *err) {
    size_t running = 0;
    if (!select_processes(watch, selection, &running, err)) return false;
    const char *name = watch->metric_name;
    if (!name && selection_metric(selection, "leaked_bytes")) name = "leaked_bytes";
    const struct metric *amount = selection_choose_metric(selection, name, err);
    if (!amount) return false;
    const struct metric *count = strcmp(amount->name, "leaked_bytes") == 0
                                     ? selection_metric(selection, "alloc_count")
                                     : NULL;
    profile_free(watch->profile);
    watch->profile = profile;
    watch->amount = amount;
    watch->count = count ? count : amount;
    watch->running = running;
    watch->warnings = count_warnings(selection);
    struct report report;
    report_init(&report, selection, stdout);
    report.fold = watch->fold;
    take_figures(watch, &report, now_ns);
    report_free(&report);
    return true;
}

bool watch_read(struct watch *watch, uint64_t now_ns, struct error *err) {
    if (!watch->names) {
        watch->names = names_new();
        names_set_effort(watch->names, NAMES_EFFORT_QUICK);
        names_keep_files_open(watch->names, "");
        intern(&watch->places, "");
        VEC_PUSH(watch->place_texts, intern(&watch->texts, "<no caller>"));
        tree_init(&watch->tree);
        VEC_PUSH(watch->paths, (struct watched_path){0});
    }
    struct profile *profile =
        profile_load(watch->location, &(struct load_options){.names = watch->names}, err);
    if (!profile) return false;
    struct selection selection;
    selection_init(&selection, profile);
    bool adopted = adopt(watch, profile, &selection, now_ns, err);
    selection_free(&selection);
    if (!adopted) profile_free(profile);
    return adopted;
}

void watch_free(struct watch *watch) {
    profile_free(watch->profile);
    if (watch->names) names_free(watch->names);
    interned_free(&watch->places);
    interned_free(&watch->texts);
    VEC_FREE(watch->place_texts);
    tree_free(&watch->tree);
    VEC_FREE(watch->paths);
}

static int by_figures(const void *left, const void *right, void *order) {
    const struct watch_row *a = left;
    const struct watch_row *b = right;
    for (size_t i = 0; i < WATCH_COLUMNS; i++) {
        size_t column = (*(const enum watch_column *)order + i) % WATCH_COLUMNS;
        if (a->figures[column] != b->figures[column])
            return a->figures[column] > b->figures[column] ? -1 : 1;
    }
    return ORDER(a->label, b->label);
}

static bool shows_something(const struct watched_path *path) {
    return path->figures[WATCH_AMOUNT] != 0 || path->figures[WATCH_GROWTH] != 0 ||
           path->figures[WATCH_RATE] != 0;
}

watch_rows watch_list(const struct watch *watch, const uint32_t *chain, size_t length,
                      enum watch_column order) {
    const struct tree_node *nodes = watch->tree.nodes.items;
    watch_rows rows = {0};
    struct idmap by_label = {0};
    VEC_EACH(path, watch->paths) {
        if (!shows_something(path)) continue;
        uint32_t node = path->site;
        size_t matched = 0;
        for (; matched < length && nodes[node].label == chain[matched]; matched++)
            node = watch->paths.items[node].caller;
        if (matched < length) continue;
        uint32_t index = idmap_add(&by_label, nodes[node].label, (uint32_t)rows.count);
        if (index >= rows.count)
            index = VEC_PUSH(rows,
                             (struct watch_row){.label = nodes[node].label, .heaviest_figure = -1});
        struct watch_row *row = &rows.items[index];
        for (size_t i = 0; i < WATCH_COLUMNS; i++) row->figures[i] += path->figures[i];
        if (fabs(path->figures[order]) <= row->heaviest_figure) continue;
        row->heaviest = node;
        row->call = length ? 0 : path->call;
        row->heaviest_figure = fabs(path->figures[order]);
    }
    idmap_free(&by_label);
    if (rows.count) qsort_r(rows.items, rows.count, sizeof *rows.items, by_figures, &order);
    return rows;
}
