/* json.c: the comparison for scripts. Paths are written one at a time, as there may be many.
 */
#include "base/json.h"
#include "features/diff/places.h"
#include "features/diff/text.h"

typedef struct sums *both_sides[DIFF_SIDES];

static void set_figures(struct json *object, const char *name, struct sums *const *sides,
                        size_t row) {
    json_set(object, name,
             JSON_OBJECT({"old", json_integer(sums_value(sides[DIFF_OLD], row, 0))},
                         {"new", json_integer(sums_value(sides[DIFF_NEW], row, 0))},
                         {"change", json_integer(diff_change(sides, row))}));
}

static void add_total(struct json *root, const struct diff *diff, const char *name,
                      struct sums *const *by_path) {
    both_sides overall = {sums_overall(by_path[DIFF_OLD]), sums_overall(by_path[DIFF_NEW])};
    set_figures(json_get(root, "totals"), name, overall, 0);
    uint32_t marks = diff_marks(diff, overall);
    if (marks & METRIC_ESTIMATED) json_append(json_get(root, "estimated"), json_text(name));
    if (marks & METRIC_INCOMPLETE) json_append(json_get(root, "incomplete"), json_text(name));
    for (enum diff_side side = 0; side < DIFF_SIDES; side++) sums_free(overall[side]);
}

static struct json *outline(const struct diff *diff) {
    struct json *root = JSON_OBJECT({"old", json_text(diff->sides[DIFF_OLD]->profile->location)},
                                    {"new", json_text(diff->sides[DIFF_NEW]->profile->location)},
                                    {"totals", json_object()}, {"estimated", json_array()},
                                    {"incomplete", json_array()}, {"only_old", json_array()},
                                    {"only_new", json_array()}, {"remarks", json_array()},
                                    {"comparable", json_bool(!diff->doubts.count)});
    VEC_EACH(metric, diff->one_sided)
        json_append(json_get(root, metric->sides[DIFF_OLD] ? "only_old" : "only_new"),
                    json_text(metric->name));
    diff_remarks remarks = diff_remarks_of(diff);
    VEC_EACH(remark, remarks) json_append(json_get(root, "remarks"), json_take_text(*remark));
    VEC_FREE(remarks);
    return root;
}

static struct json *describe_path(const struct diff *diff, uint32_t node, struct json *changes) {
    struct json *path = json_array();
    for (; node; node = diff->paths.nodes.items[node].parent)
        json_prepend(path, json_text(diff_name(diff, node)));
    return JSON_OBJECT({"path", path}, {"metrics", changes});
}

void diff_json(struct diff_view *view) {
    const struct diff *diff = view->diff;
    FILE *out = view->reports[DIFF_NEW].screen.out;
    const struct diff_metric *metrics = view->metric ? view->metric : diff->shared.items;
    size_t count = view->metric ? 1 : diff->shared.count;
    both_sides *sums = xcalloc(count, sizeof *sums);
    int64_t *noise = xcalloc(count, sizeof *noise);
    struct json *root = outline(diff);
    for (size_t i = 0; i < count; i++) {
        for (enum diff_side side = 0; side < DIFF_SIDES; side++)
            sums[i][side] = diff_sums(diff, &metrics[i], side);
        add_total(root, diff, metrics[i].name, sums[i]);
        if (!view->metric) noise[i] = diff_noise(diff, &metrics[i]);
    }
    struct json_stream json = {.out = out};
    json_begin_object(&json, NULL);
    json_put_members(&json, root);
    json_begin_array(&json, "paths");
    for (uint32_t node = 1; node < diff->paths.nodes.count && !ferror(out); node++) {
        struct json *changes = json_object();
        for (size_t i = 0; i < count; i++)
            if (diff_exceeds(diff_change(sums[i], node), noise[i]))
                set_figures(changes, metrics[i].name, sums[i], node);
        if (json_count(changes))
            json_put(&json, NULL, describe_path(diff, node, changes));
        else
            json_free(changes);
    }
    json_end(&json);
    json_end(&json);
    for (size_t i = 0; i < count; i++)
        for (enum diff_side side = 0; side < DIFF_SIDES; side++) sums_free(sums[i][side]);
    free(sums);
    free(noise);
}
