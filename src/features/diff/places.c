#include "features/diff/places.h"

#include "base/text.h"
#include "model/attribution/library_call.h"
#include "model/attribution/readable.h"
#include "report/text/chain.h"

enum { DEFAULT_DEPTH = 2, FRAMES_PASSED = 256 };

/* A path is folded as one side would fold it, so both sides' figures stay together. */
struct cursor {
    const struct profile *profile;
    const struct folding *folding;
    const uint32_t *nodes;
    uint32_t path;
};

static struct cursor site_of(const struct diff_places *places, uint32_t node) {
    const struct diff *diff = places->view->diff;
    enum diff_side side = diff_origin(diff, node);
    const struct folding *folding = places->foldings[side];
    return (struct cursor){diff->sides[side]->profile, folding, diff->nodes[side],
                           folding->sites[diff->origins[side][node]]};
}

/* To the nearest caller that is neither the library nor the same function; 0 if there is none. */
static void step_out(const struct diff *diff, struct cursor *cursor) {
    const char *name = diff_name(diff, cursor->nodes[cursor->path]);
    for (size_t i = 0; (cursor->path = path_parent(cursor->profile, cursor->path)); i++) {
        uint32_t frame = path_frame_id(cursor->profile, cursor->path);
        if (i == FRAMES_PASSED || (cursor->folding->roles[frame] != ROLE_LIBRARY &&
                                   diff_name(diff, cursor->nodes[cursor->path]) != name))
            return;
    }
}

static uint32_t chain_of(struct diff_places *places, uint32_t node) {
    const struct diff *diff = places->view->diff;
    size_t depth = places->view->depth ? places->view->depth : DEFAULT_DEPTH;
    uint32_t chain = 0;
    for (struct cursor at = site_of(places, node); at.path && depth--; step_out(diff, &at))
        chain =
            tree_child(&places->chains, chain, diff->paths.nodes.items[at.nodes[at.path]].label);
    return chain;
}

static void gather(struct diff_places *places, const struct diff_metric *metric) {
    const struct diff *diff = places->view->diff;
    struct sums *by_path[DIFF_SIDES];
    for (enum diff_side side = 0; side < DIFF_SIDES; side++) {
        by_path[side] = diff_sums(diff, metric, side);
        places->foldings[side] = report_folding(&places->view->reports[side], metric->sides[side]);
    }
    tree_init(&places->chains);
    uint32_t *chains = xcalloc(diff->paths.nodes.count, sizeof *chains);
    for (uint32_t node = 1; node < diff->paths.nodes.count; node++)
        if (!sums_is_empty(by_path[DIFF_OLD], node) || !sums_is_empty(by_path[DIFF_NEW], node))
            chains[node] = chain_of(places, node);
    for (enum diff_side side = 0; side < DIFF_SIDES; side++)
        places->sides[side] = sums_regroup(by_path[side], chains, places->chains.nodes.count);
    while (places->examples.count < places->chains.nodes.count)
        VEC_PUSH(places->examples, (struct ranked){0});
    places->changes = xcalloc(places->chains.nodes.count, sizeof *places->changes);
    struct ranking changed = diff_rank(by_path);
    VEC_EACH(path, changed) {
        uint32_t chain = chains[path->row];
        VEC_PUSH(places->changes[chain], *path);
        if (!places->examples.items[chain].row &&
            (path->value > 0) == (diff_change(places->sides, chain) > 0))
            places->examples.items[chain] = *path;
    }
    VEC_FREE(changed);
    free(chains);
    for (enum diff_side side = 0; side < DIFF_SIDES; side++) sums_free(by_path[side]);
}

char *diff_function_label(const struct diff *diff, uint32_t node) {
    enum diff_side side = diff_origin(diff, node);
    const struct profile *profile = diff->sides[side]->profile;
    uint32_t function = path_frame(profile, diff->origins[side][node])->function;
    /* A diff has names of its own for what it cannot match between builds. */
    const char *name = diff_name(diff, node);
    return strcmp(name, profile->functions.items[function].name) == 0
               ? function_label(profile, function)
               : readable_name(name, 0);
}

/* The library call in which most of a place's change lies, or NULL. */
static char *call_of(const struct diff_places *places, uint32_t chain) {
    const struct diff *diff = places->view->diff;
    enum diff_side side = diff_origin(diff, places->examples.items[chain].row);
    struct ranking paths = {0};
    VEC_EACH(node, places->changes[chain])
        if (diff->origins[side][node->row])
            VEC_PUSH(paths, (struct ranked){diff->origins[side][node->row], node->value});
    char *call =
        library_call_of_paths(diff->sides[side]->profile, places->foldings[side], &paths, false);
    VEC_FREE(paths);
    return call;
}

char *diff_place_label(const struct diff_places *places, uint32_t chain) {
    const struct diff *diff = places->view->diff;
    struct cursor at = site_of(places, places->examples.items[chain].row);
    size_t depth = places->view->depth ? places->view->depth : DEFAULT_DEPTH;
    char *label = NULL;
    for (size_t i = 0; at.path && i < depth; i++, step_out(diff, &at)) {
        const struct frame *frame = path_frame(at.profile, at.path);
        char *name = diff_function_label(diff, at.nodes[at.path]);
        text_append(&label, "%s%s", i ? " < " : "", name);
        if (!i && frame->file)
            text_append(&label, " (%s)",
                        frame_file_label(at.profile, path_frame_id(at.profile, at.path)));
        if (!i) chain_add_call(&label, call_of(places, chain));
        free(name);
    }
    return label ? label : xstrdup(FRAME_NAME_EMPTY);
}

uint32_t diff_place_node(const struct diff_places *places, uint32_t chain) {
    struct cursor at = site_of(places, places->examples.items[chain].row);
    return at.nodes[at.path];
}

struct diff_places diff_places(struct diff_view *view, const struct diff_metric *metric) {
    struct diff_places places = {.view = view};
    gather(&places, metric);
    return places;
}

void diff_places_sum(const struct diff_places *places, const struct ranked *rows, size_t count,
                     struct sums *sides[DIFF_SIDES]) {
    for (enum diff_side side = 0; side < DIFF_SIDES; side++) {
        sides[side] = rows ? sums_like(places->sides[side], 1) : sums_overall(places->sides[side]);
        for (size_t i = 0; rows && i < count; i++)
            sums_add(sides[side], 0, places->sides[side], rows[i].row);
    }
}

void diff_places_free(struct diff_places *places) {
    for (size_t i = 0; i < places->chains.nodes.count; i++) VEC_FREE(places->changes[i]);
    free(places->changes);
    VEC_FREE(places->examples);
    tree_free(&places->chains);
    for (enum diff_side side = 0; side < DIFF_SIDES; side++) sums_free(places->sides[side]);
}

int64_t diff_noise(const struct diff *diff, const struct diff_metric *metric) {
    enum { PARTS = 20 };
    int64_t noise = 0;
    for (enum diff_side side = 0; side < DIFF_SIDES; side++) {
        const struct selection *selection = diff->sides[side];
        const struct metric *own = metric->sides[side];
        const struct metric *lead = selection_lead_metric(selection, own->event);
        if (!(selection_marks(selection, own) & METRIC_ESTIMATED) || !lead ||
            selection_marks(selection, lead) & METRIC_ESTIMATED)
            continue;
        int64_t part = sums_total(selection, own) / PARTS;
        if (part > noise) noise = part;
    }
    return noise;
}

bool diff_metric_changed(const struct diff *diff, const struct diff_metric *metric) {
    struct sums *sides[] = {diff_sums(diff, metric, DIFF_OLD), diff_sums(diff, metric, DIFF_NEW)};
    int64_t noise = diff_noise(diff, metric);
    bool changed = false;
    for (size_t row = 0; !changed && row < sums_rows(sides[DIFF_NEW]); row++)
        changed = diff_exceeds(diff_change(sides, row), noise);
    for (enum diff_side side = 0; side < DIFF_SIDES; side++) sums_free(sides[side]);
    return changed;
}

diff_metric_list diff_telling_metrics(const struct diff *diff) {
    static const char *const favourites[] = {"lost_bytes", "leaked_bytes", "peak_bytes",
                                             "alloc_count"};
    diff_metric_list metrics = {0};
    const char *covered = NULL;
    for (size_t i = 0; i < COUNT_OF(favourites); i++) {
        VEC_EACH(metric, diff->shared) {
            if (strcmp(metric->name, favourites[i]) != 0) continue;
            VEC_PUSH(metrics, metric);
            covered = metric->sides[DIFF_NEW]->event;
        }
    }
    VEC_EACH(pair, diff->shared) {
        const struct metric *metric = pair->sides[DIFF_NEW];
        if (metric->event != covered &&
            selection_lead_metric(diff->sides[DIFF_NEW], metric->event) == metric)
            VEC_PUSH(metrics, pair);
    }
    return metrics;
}
