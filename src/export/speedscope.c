/* speedscope.c: speedscope's own JSON, with one profile for each metric. Each is written as the
 * opening and closing of frames, which takes room for each node, not for each frame of each stack.
 */

#include "base/json.h"
#include "export/figures.h"

static void write_frames(const struct profile *profile, struct json_stream *json) {
    const char **files = xcalloc(profile->functions.count, sizeof *files);
    VEC_EACH(frame, profile->frames)
        if (frame->file) files[frame->function] = frame->file;
    json_begin_object(json, "shared");
    json_begin_array(json, "frames");
    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct function *function = &profile->functions.items[i];
        const char *file = files[i] ? files[i] : profile->modules.items[function->module].name;
        json_put(json, NULL,
                 JSON_OBJECT({"name", json_text(function->name)}, {"file", json_text(file)}));
    }
    json_end(json);
    json_end(json);
    free(files);
}

struct weights {
    const struct labelled_tree *tree;
    const struct sums *own, *inclusive;
};

static void write_profile(struct weights weights, size_t column, struct json_stream *json) {
    static const char *const units[] = {"none", "bytes", "nanoseconds"};
    json_begin_object(json, NULL);
    json_put(json, "type", json_text("evented"));
    json_put(json, "name", json_take_text(export_metric_label(weights.own, column)));
    json_put(json, "unit", json_text(units[sums_metric(weights.own, column)->unit]));
    json_begin_array(json, "events");
    int64_t at = 0;
    for (struct tree_walk walk = {0}; tree_step(weights.tree, &walk);) {
        if (!sums_value(weights.inclusive, walk.node, column)) continue;
        int64_t own = sums_value(weights.own, walk.node, column);
        if (walk.leaving && own > 0 && own <= INT64_MAX - at) at += own;
        json_begin_object(json, NULL);
        json_put(json, "type", json_text(walk.leaving ? "C" : "O"));
        json_put_integer(json, "frame", weights.tree->nodes.items[walk.node].label);
        json_put_integer(json, "at", at);
        json_end(json);
    }
    json_end(json);
    json_put_integer(json, "startValue", 0);
    json_put_integer(json, "endValue", at);
    json_end(json);
}

static bool write_speedscope(const struct export_request *request, struct error *err) {
    struct sums *by_path = export_figures(request, err);
    if (!by_path) return false;
    const struct profile *profile = request->selection->profile;
    struct labelled_tree tree;
    uint32_t *nodes = profile_by_function(profile, &tree);
    struct sums *own = sums_regroup(by_path, nodes, tree.nodes.count);
    struct sums *inclusive = sums_inclusive(own, &tree);
    struct json_stream json = {.out = request->out, .compact = true};
    json_begin_object(&json, NULL);
    json_put(&json, "$schema", json_text("https://www.speedscope.app/file-format-schema.json"));
    json_put(&json, "exporter", json_text("cairn@" CAIRN_VERSION));
    json_put(&json, "name", json_take_text(export_title(request)));
    json_put_integer(&json, "activeProfileIndex", 0);
    write_frames(profile, &json);
    json_begin_array(&json, "profiles");
    for (size_t column = 0; column < sums_columns(own); column++)
        write_profile((struct weights){&tree, own, inclusive}, column, &json);
    json_end(&json);
    json_end(&json);
    sums_free(inclusive);
    sums_free(own);
    sums_free(by_path);
    tree_free(&tree);
    free(nodes);
    return true;
}

const struct export_format export_speedscope = {"speedscope", "for the speedscope viewer",
                                                EXPORT_TEXT, write_speedscope};
