#include "report/general/path_labels.h"

#include "base/text.h"
#include "model/attribution/library_call.h"

enum { CALLERS = 3, MAX_COMPARED = 64 };

struct path_label {
    uint32_t path;
    uint32_t usual;         /* its id in the labels' `usual` */
    uint32_t number;        /* above 1 if no frame tells it from an earlier row */
    uint32_t inner;         /* the folded frame that tells it from another row, or 0 */
    bool names_inner;       /* its line alone would not do */
    VEC(uint32_t) partings; /* the callers that tell it from another */
};

static uint32_t place_of(const struct profile *profile, uint32_t path) {
    return frame_place(profile, path_frame_id(profile, path));
}

static bool is_library(const struct path_labels *labels, uint32_t path) {
    return labels->folding->roles[path_frame_id(labels->profile, path)] == ROLE_LIBRARY;
}

static uint32_t caller_of(const struct path_labels *labels, uint32_t path, bool own_only) {
    do {
        path = path_parent(labels->profile, path);
    } while (path && own_only && is_library(labels, path));
    return path;
}

static bool parts_at(const struct path_label *label, uint32_t path) {
    VEC_EACH(parting, label->partings)
        if (*parting == path) return true;
    return false;
}

static char *call_of(const struct path_labels *labels, const struct path_label *label) {
    char *call = library_call_label(labels->profile, labels->folding, label->path);
    if (!label->inner) return call;
    const struct frame *frame = path_frame(labels->profile, label->inner);
    if (frame->line && !label->names_inner) {
        text_append(&call, "%sat %s:%u", call ? " " : "", text_basename(frame->file), frame->line);
        return call;
    }
    char *inner = frame_label(labels->profile, path_frame_id(labels->profile, label->inner));
    text_append(&call, "%sin %s", call ? " " : "", inner);
    free(inner);
    return call;
}

static char *tail_of(const struct path_labels *labels, const struct path_label *label) {
    const struct profile *profile = labels->profile;
    char *tail = xstrdup("");
    if (!label->path) return tail;
    chain_add_call(&tail, call_of(labels, label));
    uint32_t path = labels->folding->sites[label->path];
    uint32_t last = path_frame(profile, path)->function;
    size_t shown = 0;
    size_t partings = label->partings.count;
    bool skipped = false;
    while ((shown < CALLERS || partings) && (path = path_parent(profile, path))) {
        uint32_t function = path_frame(profile, path)->function;
        bool parts = parts_at(label, path);
        bool is_idle =
            !labels->with_lines && (function == last || path_function(profile, path)->unnamed);
        if (!parts && (is_library(labels, path) || is_idle)) continue;
        if (!parts && shown >= CALLERS) {
            skipped = true;
            continue;
        }
        char *name = parts || labels->with_lines
                         ? frame_label(profile, path_frame_id(profile, path))
                         : function_label(profile, function);
        text_append(&tail, "%s < %s", skipped ? " < ..." : "", name);
        free(name);
        last = function;
        skipped = false;
        partings -= parts;
        shown++;
    }
    if (label->number > 1) text_append(&tail, " (path %u)", label->number);
    return tail;
}

static char *chain_of(const struct path_labels *labels, const struct path_label *label) {
    if (!label->path) return xstrdup(FRAME_NAME_EMPTY);
    uint32_t site = labels->folding->sites[label->path];
    char *chain = frame_label(labels->profile, path_frame_id(labels->profile, site));
    char *tail = tail_of(labels, label);
    text_append(&chain, "%s", tail);
    free(tail);
    return chain;
}

static bool part_by_callers(const struct path_labels *labels, struct path_label *const pair[2],
                            bool own_only) {
    uint32_t at[2] = {labels->folding->sites[pair[0]->path], labels->folding->sites[pair[1]->path]};
    while (at[0] != at[1] && place_of(labels->profile, at[0]) == place_of(labels->profile, at[1]))
        for (size_t i = 0; i < 2; i++) at[i] = caller_of(labels, at[i], own_only);
    for (size_t i = 0; at[0] != at[1] && i < 2; i++)
        if (at[i] && !parts_at(pair[i], at[i])) VEC_PUSH(pair[i]->partings, at[i]);
    return at[0] != at[1];
}

/* The start of `path` that ends one frame below `above`, or 0. */
static uint32_t callee_of(const struct profile *profile, uint32_t path, uint32_t above) {
    while (path && path_parent(profile, path) != above) path = path_parent(profile, path);
    return path;
}

/* A row has room for one folded frame, so it keeps the deepest at which it parts from any. */
static bool part_by_callees(const struct path_labels *labels, struct path_label *const pair[2]) {
    const struct profile *profile = labels->profile;
    uint32_t at[2] = {labels->folding->sites[pair[0]->path], labels->folding->sites[pair[1]->path]};
    while (at[0] && at[1] && place_of(profile, at[0]) == place_of(profile, at[1]))
        for (size_t i = 0; i < 2; i++) at[i] = callee_of(profile, pair[i]->path, at[i]);
    for (size_t i = 0; i < 2; i++) {
        if (at[i] > pair[i]->inner) pair[i]->inner = at[i]; /* a node follows its parent */
        pair[i]->names_inner |=
            path_frame(profile, at[0])->line == path_frame(profile, at[1])->line;
    }
    return at[0] || at[1];
}

void path_labels_add(struct path_labels *labels, uint32_t path) {
    uint32_t id = (uint32_t)labels->list.count;
    if (idmap_add(&labels->by_path, path, id) != id) return;
    VEC_PUSH(labels->list, (struct path_label){.path = path, .number = 1});
    struct path_label *label = &labels->list.items[id];
    char *chain = chain_of(labels, label);
    label->usual = intern(&labels->usual, chain);
    free(chain);
    uint32_t alike = 0;
    for (struct path_label *other = labels->list.items; other < label; other++) {
        if (other->usual != label->usual) continue;
        struct path_label *const pair[2] = {other, label};
        if (++alike > MAX_COMPARED ||
            !(part_by_callers(labels, pair, true) || part_by_callees(labels, pair) ||
              part_by_callers(labels, pair, false)))
            label->number = alike + 1;
    }
}

static const struct path_label *label_of(const struct path_labels *labels, uint32_t path) {
    return &labels->list.items[idmap_find(&labels->by_path, path)];
}

char *path_labels_chain(const struct path_labels *labels, uint32_t path) {
    return chain_of(labels, label_of(labels, path));
}

char *path_labels_tail(const struct path_labels *labels, uint32_t path) {
    return tail_of(labels, label_of(labels, path));
}

void path_labels_free(struct path_labels *labels) {
    VEC_EACH(label, labels->list) VEC_FREE(label->partings);
    VEC_FREE(labels->list);
    idmap_free(&labels->by_path);
    interned_free(&labels->usual);
}
