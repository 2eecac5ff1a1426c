/* speedscope.c: speedscope's own JSON, with one profile for each metric. Each is written as the
 * opening and closing of frames, which takes room for each node, not for each frame of each stack.
 */
#include <inttypes.h>

#include "base/json.h"
#include "export/figures.h"

static void put_string(FILE *out, const char *text) {
    json_t *string = json_text(text);
    json_dumpf(string, out, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    json_decref(string);
}

static void write_frames(const struct profile *profile, FILE *out) {
    const char **files = xcalloc(profile->functions.count, sizeof *files);
    VEC_EACH(frame, profile->frames)
        if (frame->file) files[frame->function] = frame->file;
    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct function *function = &profile->functions.items[i];
        fputs(i ? ",\n{\"name\":" : "{\"name\":", out);
        put_string(out, function->name);
        fputs(",\"file\":", out);
        put_string(out, files[i] ? files[i] : profile->modules.items[function->module].name);
        fputc('}', out);
    }
    free(files);
}

struct weights {
    const struct labelled_tree *tree;
    const struct sums *own, *inclusive;
};

static void write_profile(struct weights weights, size_t column, FILE *out) {
    static const char *const units[] = {"none", "bytes", "nanoseconds"};
    char *label = export_metric_label(weights.own, column);
    fputs("{\"type\":\"evented\",\"name\":", out);
    put_string(out, label);
    free(label);
    fprintf(out, ",\"unit\":\"%s\",\"events\":[", units[sums_metric(weights.own, column)->unit]);
    int64_t at = 0;
    const char *separator = "";
    for (struct tree_walk walk = {0}; tree_step(weights.tree, &walk);) {
        if (!sums_value(weights.inclusive, walk.node, column)) continue;
        int64_t own = sums_value(weights.own, walk.node, column);
        if (walk.leaving && own > 0 && own <= INT64_MAX - at) at += own;
        fprintf(out, "%s\n{\"type\":\"%c\",\"frame\":%u,\"at\":%" PRId64 "}", separator,
                walk.leaving ? 'C' : 'O', weights.tree->nodes.items[walk.node].label, at);
        separator = ",";
    }
    fprintf(out, "],\"startValue\":0,\"endValue\":%" PRId64 "}", at);
}

static bool write_speedscope(const struct export_request *request, struct error *err) {
    struct sums *by_path = export_figures(request, err);
    if (!by_path) return false;
    const struct profile *profile = request->selection->profile;
    struct labelled_tree tree;
    uint32_t *nodes = profile_by_function(profile, &tree);
    struct sums *own = sums_regroup(by_path, nodes, tree.nodes.count);
    struct sums *inclusive = sums_inclusive(own, &tree);
    FILE *out = request->out;
    char *title = export_title(request);
    fputs("{\"$schema\":\"https://www.speedscope.app/"
          "file-format-schema.json\",\"exporter\":\"cairn@" CAIRN_VERSION "\",\"name\":",
          out);
    put_string(out, title);
    fputs(",\"activeProfileIndex\":0,\"shared\":{\"frames\":[", out);
    write_frames(profile, out);
    fputs("]},\"profiles\":[", out);
    for (size_t column = 0; column < sums_columns(own); column++) {
        fputs(column ? ",\n" : "\n", out);
        write_profile((struct weights){&tree, own, inclusive}, column, out);
    }
    fputs("]}\n", out);
    free(title);
    sums_free(inclusive);
    sums_free(own);
    sums_free(by_path);
    tree_free(&tree);
    free(nodes);
    return true;
}

const struct export_format export_speedscope = {"speedscope", "for the speedscope viewer",
                                                EXPORT_TEXT, write_speedscope};
