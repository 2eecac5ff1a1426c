/* massif.c: the heap over time, with trees of callers at its peak and its end, for ms_print and
 * Massif-Visualizer. */
#include <inttypes.h>

#include "base/bytes.h"
#include "base/text.h"
#include "export/figures.h"
#include "features/timeline/timeline.h"

/* Massif's own deepest tree; and its readers recurse. */
enum { DEEPEST = 200, SMALLEST_SHARE = 1000 };

/* A call path, followed outwards from where it allocated. */
struct cursor {
    uint32_t frame, path;
    int64_t value;
};

struct branch {
    size_t first, count; /* of the cursors, which are all at one frame */
    int64_t value;
    int depth;
    size_t places; /* if not 0, it stands for that many branches that were left out */
};

struct writer {
    const struct profile *profile;
    FILE *out;
    int64_t threshold;
    VEC(struct cursor) cursors;
    VEC(struct branch) to_write;
};

static int by_frame(const void *a, const void *b) {
    return ORDER(((const struct cursor *)a)->frame, ((const struct cursor *)b)->frame);
}

static int smallest_first(const void *a, const void *b) {
    return ORDER(((const struct branch *)a)->value, ((const struct branch *)b)->value);
}

static int64_t plus(int64_t a, int64_t b) { return (int64_t)((uint64_t)a + (uint64_t)b); }

/* Moves the branch's cursors to their callers, and queues a branch for each. Returns how many. */
static size_t split(struct writer *writer, struct branch parent) {
    struct cursor *cursors = writer->cursors.items;
    size_t end = parent.first + parent.count;
    for (size_t i = parent.first; i < end; i++) {
        if (parent.depth) cursors[i].path = path_parent(writer->profile, cursors[i].path);
        cursors[i].frame = path_frame_id(writer->profile, cursors[i].path);
    }
    if (parent.count) qsort(cursors + parent.first, parent.count, sizeof *cursors, by_frame);
    size_t queued = writer->to_write.count;
    struct branch rest = {.depth = parent.depth + 1};
    for (size_t i = parent.first; i < end;) {
        struct branch child = {.first = i, .depth = parent.depth + 1};
        for (; i < end && cursors[i].frame == cursors[child.first].frame; i++, child.count++)
            child.value = plus(child.value, cursors[i].value);
        if (!cursors[child.first].frame) continue;
        if (child.value >= writer->threshold && child.depth <= DEEPEST) {
            VEC_PUSH(writer->to_write, child);
        } else {
            rest.value = plus(rest.value, child.value);
            rest.places++;
        }
    }
    if (rest.places) VEC_PUSH(writer->to_write, rest);
    size_t count = writer->to_write.count - queued;
    if (count) qsort(writer->to_write.items + queued, count, sizeof rest, smallest_first);
    return count;
}

/* A reader drops what follows a '#'. */
static void put_text(FILE *out, const char *text) {
    char *safe = text_safe(text);
    for (const char *at = safe; *at; at++) fputs(*at == '#' ? "\\x23" : (char[]){*at, '\0'}, out);
    free(safe);
}

static void put_frame(const struct writer *writer, uint32_t id) {
    const struct frame *frame = &writer->profile->frames.items[id];
    const struct function *function = &writer->profile->functions.items[frame->function];
    fprintf(writer->out, "0x%X: ", id);
    put_text(writer->out, function->name);
    fputs(frame->line ? " (" : " (in ", writer->out);
    put_text(writer->out, frame->line ? text_basename(frame->file)
                                      : writer->profile->modules.items[function->module].name);
    fprintf(writer->out, frame->line ? ":%u)\n" : ")\n", frame->line);
}

static void write_branch(struct writer *writer, struct branch branch) {
    uint32_t frame = branch.count && branch.depth ? writer->cursors.items[branch.first].frame : 0;
    fprintf(writer->out, "%*sn%zu: %" PRId64 " ", branch.depth, "", split(writer, branch),
            branch.value);
    if (frame)
        put_frame(writer, frame);
    else if (branch.places)
        fprintf(writer->out, "in %zu place%s below massif's threshold (0.10%%)\n", branch.places,
                branch.places == 1 ? "," : "s, all");
    else
        fputs("(heap allocation functions) malloc/new/new[], --alloc-fns, etc.\n", writer->out);
}

static void write_snapshot_head(FILE *out, size_t number, int64_t time_ns, int64_t bytes,
                                const char *tree) {
    fprintf(out,
            "#-----------\nsnapshot=%zu\n#-----------\ntime=%" PRId64 "\nmem_heap_B=%" PRId64
            "\nmem_heap_extra_B=0\nmem_stacks_B=0\nheap_tree=%s\n",
            number, time_ns / 1000000, bytes > 0 ? bytes : 0, tree);
}

static void write_tree(const struct export_request *request, const struct metric *metric,
                       int64_t total) {
    struct writer writer = {
        request->selection->profile, request->out, total / SMALLEST_SHARE, {0}, {0}};
    struct sums *sums = sums_gather(request->selection, &metric, 1, BY_PATH);
    for (uint32_t path = 1; path < sums_rows(sums); path++)
        if (sums_value(sums, path, 0) > 0)
            VEC_PUSH(writer.cursors, (struct cursor){0, path, sums_value(sums, path, 0)});
    write_branch(&writer,
                 (struct branch){.count = writer.cursors.count, .value = total > 0 ? total : 0});
    while (writer.to_write.count)
        write_branch(&writer, writer.to_write.items[--writer.to_write.count]);
    VEC_FREE(writer.cursors);
    VEC_FREE(writer.to_write);
    sums_free(sums);
}

static bool write_massif(const struct export_request *request, struct error *err) {
    const struct selection *selection = request->selection;
    const struct metric *peak = selection_metric(selection, "peak_bytes");
    const struct metric *leaked = selection_metric(selection, "leaked_bytes");
    if (!peak || !leaked)
        return error_set(
            err,
            "massif's format describes a heap, and this profile has none; record with -e MEMLEAK");
    char *title = export_title(request);
    size_t processes = 0;
    for (size_t i = 0; i < selection->profile->processes.count; i++)
        processes += selection->processes[i];
    fprintf(request->out, "desc: cairn%s%s\ncmd: ",
            selection_marks(selection, peak) ? ", estimated or incomplete" : "",
            processes > 1 ? ", the two trees add up each process's own peak and end" : "");
    put_text(request->out, title);
    fputs("\ntime_unit: ms\n", request->out);
    free(title);

    /* The timeline is of whole processes, so under a filter on paths or threads it is left out. */
    bool is_whole = !selection_splits_processes(selection);
    struct timeline *timeline = timeline_new(selection, NULL);
    size_t number = 0;
    for (size_t i = 0; i < timeline->points.count; i++) {
        const struct timeline_point *point = &timeline->points.items[i];
        const struct metric *trees[] = {i == timeline->peak ? peak : NULL,
                                        i + 1 == timeline->points.count ? leaked : NULL};
        if (!trees[0] && !trees[1] && is_whole)
            write_snapshot_head(request->out, number++, point->time_ns, point->heap, "empty");
        for (size_t t = 0; t < COUNT_OF(trees); t++) {
            if (!trees[t]) continue;
            int64_t total = sums_total(selection, trees[t]);
            write_snapshot_head(request->out, number++, point->time_ns, total,
                                t ? "detailed" : "peak");
            write_tree(request, trees[t], total);
        }
    }
    timeline_free(timeline);
    return true;
}

const struct export_format export_massif = {
    "massif", "the heap over time, for ms_print and Massif-Visualizer", EXPORT_TEXT, write_massif};
