#include "features/diff/diff.h"

#include "base/text.h"

#define NAMELESS_EXECUTABLE "<executable without symbols>"

/* Adds "NAME/BUILD" for each binary that a side ran. A build is told by its id, or else by the size
 * and time of its file. */
static void list_builds(const struct profile *profile, struct interned *builds) {
    VEC_EACH(process, profile->processes) {
        size_t count;
        const struct module_record *records = IMAGE_RECORDS(process->image, TABLE_MODULES, &count);
        for (const struct module_record *record = records; count--; record++) {
            if (!record->path) continue;
            char *text =
                text_format("%s/", text_basename(image_string(process->image, record->path)));
            for (size_t i = 0; i < record->build_id_size && i < sizeof record->build_id; i++)
                text_append(&text, "%02x", record->build_id[i]);
            if (!record->build_id_size)
                text_append(&text, "%ju.%ju", (uintmax_t)record->file_size,
                            (uintmax_t)record->file_mtime_ns);
            intern(builds, text);
            free(text);
        }
    }
}

/* The name, on the new side, of a build that both sides ran and that `side` knows as `module`. The
 * caller frees it. NULL if there is none. */
static char *common_build(const struct interned builds[DIFF_SIDES], enum diff_side side,
                          const char *module) {
    size_t length = strlen(module);
    VEC_EACH(own, builds[side].texts) {
        if (!text_starts(*own, module) || (*own)[length] != '/') continue;
        bool in_old = side == DIFF_OLD;
        VEC_EACH(old, builds[DIFF_OLD].texts) in_old = in_old || text_ends(*old, *own + length);
        VEC_EACH(new, builds[DIFF_NEW].texts)
            if (in_old && text_ends(*new, *own + length)) return xstrndup(*new, strcspn(*new, "/"));
    }
    return NULL;
}

/* libz.so.1.2.13 and libz.so.1.3 are the same library. */
static char *nameless_label(const struct module *module) {
    if (module->flags & MODULE_EXECUTABLE) return xstrdup(NAMELESS_EXECUTABLE);
    if (!*module->name) return xstrdup("<no file>");
    const char *suffix = strstr(module->name, ".so");
    int length = suffix ? (int)(suffix - module->name) + 3 : (int)strlen(module->name);
    return text_format("<%.*s without symbols>", length, module->name);
}

static void note_coarse(struct diff *diff, const struct module *module) {
    VEC_EACH(name, diff->coarse)
        if (strcmp(*name, module->name) == 0) return;
    if (*module->name) VEC_PUSH(diff->coarse, module->name);
}

struct label {
    uint32_t name;
    bool merges; /* with a parent of the same name */
};

static struct label *label_functions(struct diff *diff, enum diff_side side,
                                     const struct interned builds[DIFF_SIDES]) {
    const struct profile *profile = diff->sides[side]->profile;
    char **common = xcalloc(profile->modules.count, sizeof *common);
    for (size_t i = 1; i < profile->modules.count; i++)
        common[i] = common_build(builds, side, profile->modules.items[i].name);
    struct label *labels = xcalloc(profile->functions.count, sizeof *labels);
    for (size_t i = 1; i < profile->functions.count; i++) {
        const struct function *function = &profile->functions.items[i];
        const struct module *module = &profile->modules.items[function->module];
        const char *offset = strrchr(function->name, '+');
        char *made = NULL;
        if (function->unnamed && offset && common[function->module]) {
            made = concat(common[function->module], offset, NULL);
        } else if (function->unnamed) {
            made = nameless_label(module);
            labels[i].merges = true;
            note_coarse(diff, module);
        }
        labels[i].name = intern(&diff->names, made ? made : function->name);
        free(made);
    }
    for (size_t i = 0; i < profile->modules.count; i++) free(common[i]);
    free(common);
    return labels;
}

static void add_paths(struct diff *diff, enum diff_side side, const struct label *labels) {
    const struct profile *profile = diff->sides[side]->profile;
    uint32_t *nodes = diff->nodes[side] = xcalloc(profile->paths.nodes.count, sizeof *nodes);
    for (uint32_t path = 1; path < profile->paths.nodes.count; path++) {
        struct label label = labels[path_frame(profile, path)->function];
        uint32_t parent = nodes[path_parent(profile, path)];
        bool merged = label.merges && diff->paths.nodes.items[parent].label == label.name;
        nodes[path] = merged ? parent : tree_child(&diff->paths, parent, label.name);
    }
}

static void pair_metrics(struct diff *diff, enum diff_side side) {
    const struct selection *selection = diff->sides[side];
    VEC_EACH(metric, selection->profile->metrics) {
        if (!selection_lists(selection, metric) ||
            selection_measured(selection, metric->name) != metric)
            continue;
        const struct metric *other = selection_measured(diff->sides[!side], metric->name);
        if (other && other->unit != metric->unit) other = NULL;
        struct diff_metric pair = {.name = metric->name};
        pair.sides[side] = metric;
        pair.sides[!side] = other;
        if (!other)
            VEC_PUSH(diff->one_sided, pair);
        else if (side == DIFF_NEW)
            VEC_PUSH(diff->shared, pair);
    }
}

struct diff *diff_new(const struct selection *older, const struct selection *newer) {
    struct diff *diff = xcalloc(1, sizeof *diff);
    diff->sides[DIFF_OLD] = older;
    diff->sides[DIFF_NEW] = newer;
    diff->doubts = endings_compare(older, newer);
    tree_init(&diff->paths);
    intern(&diff->names, "");
    struct interned builds[DIFF_SIDES] = {0};
    list_builds(older->profile, &builds[DIFF_OLD]);
    list_builds(newer->profile, &builds[DIFF_NEW]);
    for (enum diff_side side = 0; side < DIFF_SIDES; side++) {
        struct label *labels = label_functions(diff, side, builds);
        add_paths(diff, side, labels);
        free(labels);
        pair_metrics(diff, side);
    }
    for (enum diff_side side = 0; side < DIFF_SIDES; side++) {
        diff->origins[side] = xcalloc(diff->paths.nodes.count, sizeof *diff->origins[side]);
        for (uint32_t path = diff->sides[side]->profile->paths.nodes.count; path-- > 1;)
            diff->origins[side][diff->nodes[side][path]] = path;
        interned_free(&builds[side]);
    }
    return diff;
}

void diff_free(struct diff *diff) {
    if (!diff) return;
    for (enum diff_side side = 0; side < DIFF_SIDES; side++) {
        free(diff->nodes[side]);
        free(diff->origins[side]);
    }
    VEC_FREE(diff->shared);
    VEC_FREE(diff->one_sided);
    VEC_FREE(diff->coarse);
    endings_free(&diff->doubts);
    tree_free(&diff->paths);
    interned_free(&diff->names);
    free(diff);
}

const struct diff_metric *diff_metric(const struct diff *diff, const char *name,
                                      struct error *err) {
    VEC_EACH(pair, diff->shared)
        if (strcasecmp(pair->name, name) == 0) return pair;
    VEC_EACH(pair, diff->one_sided) {
        if (strcasecmp(pair->name, name) != 0) continue;
        error_set(err, "%s was not measured in %s; record both with the same events", pair->name,
                  diff->sides[pair->sides[DIFF_OLD] ? DIFF_NEW : DIFF_OLD]->profile->location);
        return NULL;
    }
    if (selection_choose_metric(diff->sides[DIFF_NEW], name, err))
        error_set(err, "%s is for cairn's own use; choose another metric", name);
    return NULL;
}

struct sums *diff_sums(const struct diff *diff, const struct diff_metric *metric,
                       enum diff_side side) {
    struct sums *own = sums_gather(diff->sides[side], &metric->sides[side], 1, BY_PATH);
    struct sums *sums = sums_regroup(own, diff->nodes[side], diff->paths.nodes.count);
    sums_free(own);
    return sums;
}

struct ranking diff_rank(struct sums *const sides[DIFF_SIDES]) {
    struct ranking ranking = {0};
    for (uint32_t row = 0; row < sums_rows(sides[DIFF_NEW]); row++) {
        int64_t change = diff_change(sides, row);
        if (change) VEC_PUSH(ranking, (struct ranked){row, change > 0 ? change : -(change + 1)});
    }
    ranking_sort(&ranking);
    VEC_EACH(ranked, ranking) ranked->value = diff_change(sides, ranked->row);
    return ranking;
}
