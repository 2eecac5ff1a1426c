#include "features/check/stacks.h"

#include "base/text.h"
#include "features/check/text.h"
#include "model/attribution/library_call.h"
#include "report/text/chain.h"

enum { MAX_FRAMES = 64 };

/* A library's frames are shown where no frame of the user's can answer for them. */
static bool is_shown(const struct profile *profile, const struct folding *folding, uint32_t path) {
    return folding->roles[path_frame_id(profile, path)] != ROLE_LIBRARY ||
           folding->sites[path] == path;
}

static uint32_t *find_ids(const struct profile *profile, const struct folding *folding) {
    uint32_t *ids = xcalloc(profile->paths.nodes.count, sizeof *ids);
    struct labelled_tree shown;
    tree_init(&shown);
    for (uint32_t path = 1; path < profile->paths.nodes.count; path++) {
        uint32_t above = ids[path_parent(profile, path)];
        ids[path] =
            is_shown(profile, folding, path)
                ? tree_child(&shown, above, frame_place(profile, path_frame_id(profile, path)))
                : above;
    }
    tree_free(&shown);
    /* A site comes before its paths, and is its own site. */
    for (uint32_t path = 1; path < profile->paths.nodes.count; path++)
        ids[path] = ids[folding->sites[path]];
    return ids;
}

static int by_value(const void *left, const void *right) {
    const struct check_stack *a = left;
    const struct check_stack *b = right;
    return a->value != b->value ? ORDER(b->value, a->value)
                                : ORDER(a->paths.items->row, b->paths.items->row);
}

struct check_stacks check_stacks_group(struct report *report, const struct ranking *paths) {
    struct check_stacks stacks = {
        .ids = find_ids(report->profile, report_folding_at(report, FOLD_LIBRARIES))};
    struct idmap indices = {0};
    VEC_EACH(path, *paths) {
        uint32_t index = idmap_add(&indices, stacks.ids[path->row], stacks.list.count);
        if (index >= stacks.list.count) index = VEC_PUSH(stacks.list, (struct check_stack){0});
        struct check_stack *stack = &stacks.list.items[index];
        VEC_PUSH(stack->paths, *path);
        stack->value = (int64_t)((uint64_t)stack->value + (uint64_t)path->value);
    }
    idmap_free(&indices);
    VEC_SORT(stacks.list, by_value);
    return stacks;
}

void check_stacks_free(struct check_stacks *stacks) {
    VEC_EACH(stack, stacks->list) VEC_FREE(stack->paths);
    VEC_FREE(stacks->list);
    free(stacks->ids);
}

static uint32_t shown_caller(const struct profile *profile, const struct folding *folding,
                             uint32_t path) {
    do path = path_parent(profile, path);
    while (path && !is_shown(profile, folding, path));
    return path;
}

void check_stack_append(char **text, struct report *report, const struct check_stack *stack) {
    const struct profile *profile = report->profile;
    const struct folding *folding = report_folding_at(report, FOLD_LIBRARIES);
    uint32_t callee = 0;
    int shown = 0;
    for (uint32_t path = folding->sites[stack->paths.items->row]; path;
         callee = path, path = shown_caller(profile, folding, path)) {
        if (shown++ == MAX_FRAMES) {
            text_append(text, "      ...\n");
            return;
        }
        uint32_t frame = path_frame_id(profile, path);
        char *label = frame_label(profile, frame);
        uint32_t between = path_parent(profile, callee);
        if (!callee)
            chain_add_call(&label, library_call_of_paths(profile, folding, &stack->paths, true));
        else if (between != path && folding->sites[between] == path)
            chain_add_call(&label, library_call_label(profile, folding, between));
        int64_t repeats = 1;
        for (uint32_t next;
             path_frame_id(profile, next = shown_caller(profile, folding, path)) == frame;
             repeats++)
            path = next;
        if (repeats > 1) text_append(&label, " (%s times)", units_exact(repeats).text);
        check_add_line(text, "      ", label);
        if (strcmp(path_function(profile, path)->name, "main") == 0) return;
    }
}
