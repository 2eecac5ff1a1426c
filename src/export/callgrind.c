/* callgrind.c: costs by line and by call, for KCachegrind and callgrind_annotate. */
#include <ctype.h>
#include <inttypes.h>

#include "base/text.h"
#include "export/figures.h"

/* A line of one function that calls another. */
struct call {
    uint32_t frame, callee_frame;
    uint32_t open; /* how many times it is on the path being walked */
};

struct writer {
    const struct profile *profile;
    FILE *out;
    struct idmap objects, files, functions;
    const char **home_files; /* by function: the reader tells functions apart by file and name */
    VEC(struct call) calls;
    struct sums *by_call;
};

/* A name is given once, behind a number; and so one that starts with "(" is not misread. */
static void put_name(struct writer *writer, const char *key, struct idmap *known,
                     const char *name) {
    uint32_t next = (uint32_t)known->count + 1;
    uint32_t id = idmap_add(known, (uintptr_t)name, next);
    fprintf(writer->out, "%s=(%u)", key, id);
    if (id == next) {
        fputc(' ', writer->out);
        text_put_safe(writer->out, name && *name ? name : "???");
    }
    fputc('\n', writer->out);
}

static void put_function(struct writer *writer, uint32_t id, bool is_callee) {
    const struct function *function = &writer->profile->functions.items[id];
    put_name(writer, is_callee ? "cob" : "ob", &writer->objects,
             writer->profile->modules.items[function->module].path);
    put_name(writer, is_callee ? "cfl" : "fl", &writer->files, writer->home_files[id]);
    put_name(writer, is_callee ? "cfn" : "fn", &writer->functions, function->name);
}

static const struct frame *put_place(struct writer *writer, uint32_t id) {
    const struct frame *frame = &writer->profile->frames.items[id];
    fputc('\n', writer->out);
    put_function(writer, frame->function, false);
    if (frame->file != writer->home_files[frame->function])
        put_name(writer, "fi", &writer->files, frame->file);
    return frame;
}

static void put_costs(FILE *out, const struct sums *sums, size_t row) {
    for (size_t column = 0; column < sums_columns(sums); column++) {
        int64_t value = sums_value(sums, row, column);
        fprintf(out, " %" PRId64, value > 0 ? value : 0);
    }
    fputc('\n', out);
}

static void put_event_name(FILE *out, const struct metric *metric) {
    for (const char *at = metric->name; *at; at++)
        fputc(isalnum((unsigned char)*at) && isascii(*at) ? *at : '_', out);
}

static void write_header(const struct export_request *request, const struct sums *sums) {
    FILE *out = request->out;
    char *title = export_title(request);
    fprintf(out, "# callgrind format\nversion: 1\ncreator: cairn-" CAIRN_VERSION "\ncmd: %s\n",
            title);
    free(title);
    for (size_t column = 0; column < sums_columns(sums); column++) {
        char *label = export_metric_label(sums, column);
        if (sums_marks(sums, column)) fprintf(out, "desc: Metric: %s\n", label);
        free(label);
    }
    fputs("positions: line\nevents:", out);
    for (size_t column = 0; column < sums_columns(sums); column++) {
        fputc(' ', out);
        put_event_name(out, sums_metric(sums, column));
    }
    fputc('\n', out);
}

/* A call that recurs is charged only where it is outermost, or it would cost more than the whole.
 */
static void gather_calls(struct writer *writer, const struct sums *inclusive) {
    const struct labelled_tree *paths = &writer->profile->paths;
    struct idmap known = {0};
    for (struct tree_walk walk = {0}; tree_step(paths, &walk);) {
        const struct tree_node *node = &paths->nodes.items[walk.node];
        if (!node->parent || sums_is_empty(inclusive, walk.node)) continue;
        uint32_t frame = paths->nodes.items[node->parent].label;
        uint32_t id =
            idmap_add(&known, idmap_pair(frame, path_frame(writer->profile, walk.node)->function),
                      (uint32_t)writer->calls.count);
        if (id >= writer->calls.count)
            id = VEC_PUSH(writer->calls, (struct call){frame, node->label, 0});
        if (walk.leaving)
            writer->calls.items[id].open--;
        else if (!writer->calls.items[id].open++)
            sums_add(writer->by_call, id, inclusive, walk.node);
    }
    idmap_free(&known);
}

static void write_costs(struct writer *writer, const struct sums *by_path) {
    const struct profile *profile = writer->profile;
    struct sums *by_frame = sums_like(by_path, profile->frames.count);
    for (uint32_t path = 1; path < profile->paths.nodes.count; path++)
        sums_add(by_frame, path_frame_id(profile, path), by_path, path);
    for (uint32_t id = 1; id < profile->frames.count; id++) {
        if (sums_is_empty(by_frame, id)) continue;
        fprintf(writer->out, "%u", put_place(writer, id)->line);
        put_costs(writer->out, by_frame, id);
    }
    sums_free(by_frame);
    for (size_t id = 0; id < writer->calls.count; id++) {
        const struct frame *frame = put_place(writer, writer->calls.items[id].frame);
        const struct frame *callee = &profile->frames.items[writer->calls.items[id].callee_frame];
        put_function(writer, callee->function, true);
        /* Calls are not counted, but the format needs a number. */
        fprintf(writer->out, "calls=1 %u\n%u", callee->line, frame->line);
        put_costs(writer->out, writer->by_call, id);
    }
}

static bool write_callgrind(const struct export_request *request, struct error *err) {
    struct sums *by_path = export_figures(request, err);
    if (!by_path) return false;
    const struct profile *profile = request->selection->profile;
    struct writer writer = {.profile = profile,
                            .out = request->out,
                            .by_call = sums_like(by_path, 0),
                            .home_files = xcalloc(profile->functions.count, sizeof(char *))};
    VEC_EACH(frame, profile->frames)
        if (!writer.home_files[frame->function]) writer.home_files[frame->function] = frame->file;
    struct sums *inclusive = sums_inclusive(by_path, &profile->paths);
    gather_calls(&writer, inclusive);
    write_header(request, by_path);
    write_costs(&writer, by_path);
    fputs("\ntotals:", request->out);
    put_costs(request->out, inclusive, 0);
    idmap_free(&writer.objects);
    idmap_free(&writer.files);
    idmap_free(&writer.functions);
    VEC_FREE(writer.calls);
    free(writer.home_files);
    sums_free(writer.by_call);
    sums_free(inclusive);
    sums_free(by_path);
    return true;
}

const struct export_format export_callgrind = {
    "callgrind", "for KCachegrind and callgrind_annotate", EXPORT_TEXT, write_callgrind};
