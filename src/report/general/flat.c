/* flat.c: a metric by function, by line and by module. */
#include "model/attribution/library_call.h"
#include "report/general/feature.h"

enum grain { BY_FUNCTION, BY_LINE, BY_MODULE };

struct rows {
    enum grain grain;
    const struct folding *folding;
    const struct sums *by_path;
};

static uint32_t key_of(const struct profile *profile, uint32_t path, enum grain grain) {
    if (grain == BY_LINE) return frame_place(profile, path_frame_id(profile, path));
    return grain == BY_FUNCTION ? path_frame(profile, path)->function
                                : path_function(profile, path)->module;
}

static char *label(struct report *report, uint32_t row, const void *context) {
    const struct profile *profile = report->profile;
    const struct rows *rows = context;
    if (rows->grain == BY_MODULE)
        return xstrdup(row ? profile->modules.items[row].name : "<no module>");
    struct ranking paths = {0};
    for (uint32_t path = 1; path < profile->paths.nodes.count; path++)
        if (!sums_is_empty(rows->by_path, path) &&
            key_of(profile, rows->folding->sites[path], rows->grain) == row)
            VEC_PUSH(paths, (struct ranked){path, sums_value(rows->by_path, path, 0)});
    char *text =
        rows->grain == BY_LINE ? frame_label(profile, row) : function_row_label(profile, row);
    chain_add_call(&text,
                   library_call_of_paths(profile, rows->folding, &paths, report->metric->additive));
    VEC_FREE(paths);
    return text;
}

static bool print_flat(struct report *report, enum grain grain) {
    static const char *const nouns[][2] = {
        {"function", "functions"}, {"line", "lines"}, {"module", "modules"}};
    const struct profile *profile = report->profile;
    const size_t counts[] = {profile->functions.count, profile->frames.count,
                             profile->modules.count};
    const struct folding *folding = grain == BY_MODULE
                                        ? report_binary_folding(report, report->metric)
                                        : report_folding(report, report->metric);
    struct sums *by_path = report_sums(report, report->metric, BY_PATH);
    struct sums *folded = sums_regroup(by_path, folding->sites, profile->paths.nodes.count);
    struct sums *subtrees = sums_inclusive(folded, &profile->paths);
    struct sums *own = sums_like(by_path, counts[grain]);
    struct sums *inclusive = sums_like(by_path, counts[grain]);
    uint32_t *open = xcalloc(counts[grain], sizeof *open);
    bool *callers = xcalloc(counts[grain], sizeof *callers);
    for (struct tree_walk walk = {0}; tree_step(&profile->paths, &walk);) {
        uint32_t key = key_of(profile, walk.node, grain);
        if (walk.leaving) {
            open[key]--;
            continue;
        }
        callers[key] |=
            walk.node && folding->roles[path_frame_id(profile, walk.node)] != ROLE_LIBRARY;
        sums_add(own, key, folded, walk.node);
        if (open[key]++ == 0)
            sums_add(inclusive, key, subtrees, walk.node); /* recursion counts once */
    }
    report_listing(report, &(struct listing){nouns[grain][0], nouns[grain][1], own, label,
                                             &(struct rows){grain, folding, by_path},
                                             .inclusive = inclusive, .callers = callers});
    free(callers);
    free(open);
    struct sums *all[] = {by_path, folded, subtrees, own, inclusive};
    for (size_t i = 0; i < COUNT_OF(all); i++) sums_free(all[i]);
    return true;
}

bool functions_view(struct report *report, struct error *err) {
    (void)err;
    return print_flat(report, BY_FUNCTION);
}

bool lines_view(struct report *report, struct error *err) {
    (void)err;
    return print_flat(report, BY_LINE);
}

bool modules_view(struct report *report, struct error *err) {
    (void)err;
    return print_flat(report, BY_MODULE);
}
