/* flat.c: a metric by function, by line and by module. */
#include "report/general/feature.h"

enum grain { BY_FUNCTION, BY_LINE, BY_MODULE };

static uint32_t key_of(const struct profile *profile, uint32_t path, enum grain grain) {
    if (grain == BY_LINE) return path_frame_id(profile, path);
    return grain == BY_FUNCTION ? path_frame(profile, path)->function
                                : path_function(profile, path)->module;
}

static char *label(struct report *report, uint32_t row, const void *context) {
    const struct profile *profile = report->profile;
    enum grain grain = *(const enum grain *)context;
    if (grain == BY_MODULE) return xstrdup(row ? profile->modules.items[row].name : "<no module>");
    return grain == BY_LINE ? frame_label(profile, row) : function_label(profile, row);
}

static bool print_flat(struct report *report, enum grain grain) {
    static const char *const nouns[][2] = {
        {"function", "functions"}, {"line", "lines"}, {"module", "modules"}};
    const struct profile *profile = report->profile;
    const size_t counts[] = {profile->functions.count, profile->frames.count,
                             profile->modules.count};
    const struct folding *folding = report_folding(report, report->metric);
    struct sums *by_path = report_sums(report, report->metric, BY_PATH);
    struct sums *folded = sums_regroup(by_path, folding->sites, profile->paths.nodes.count);
    struct sums *subtrees = sums_inclusive(folded, &profile->paths);
    struct sums *own = sums_like(by_path, counts[grain]);
    struct sums *inclusive = sums_like(by_path, counts[grain]);
    uint32_t *open = xcalloc(counts[grain], sizeof *open);
    for (struct tree_walk walk = {0}; tree_step(&profile->paths, &walk);) {
        uint32_t key = key_of(profile, walk.node, grain);
        if (walk.leaving) {
            open[key]--;
            continue;
        }
        sums_add(own, key, folded, walk.node);
        if (open[key]++ == 0)
            sums_add(inclusive, key, subtrees, walk.node); /* recursion counts once */
    }
    report_listing(report, &(struct listing){nouns[grain][0], nouns[grain][1], own, label, &grain,
                                             0, inclusive});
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
