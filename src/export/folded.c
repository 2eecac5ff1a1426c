/* folded.c: `outer;inner;leaf VALUE` lines, as flame graph tools read them. */
#include <inttypes.h>

#include "base/text.h"
#include "export/export.h"

/* The format has no escape for its separator, which Rust's array types contain. */
static char *frame_text(const char *name) {
    char *text = text_safe(name);
    for (char *c = text; (c = strchr(c, ';'));) *c = ':';
    return text;
}

/* `tree` is labelled with the ids of names. */
static void write_lines(const struct profile *profile, const struct labelled_tree *tree,
                        const struct sums *sums, FILE *out) {
    char **texts = xcalloc(profile->strings.texts.count, sizeof *texts);
    VEC(char) line = {xmalloc(BUFSIZ), 0, BUFSIZ};
    for (struct tree_walk walk = {0}; tree_step(tree, &walk) && !ferror(out);) {
        uint32_t name = tree->nodes.items[walk.node].label;
        if (!texts[name]) texts[name] = frame_text(profile->strings.texts.items[name]);
        size_t length = strlen(texts[name]) + 1;
        if (walk.leaving) {
            line.count -= length;
            continue;
        }
        VEC_RESERVE(line, line.count + length);
        *stpcpy(line.items + line.count, texts[name]) = ';';
        line.count += length;
        int64_t value = sums_value(sums, walk.node, 0);
        if (!value) continue;
        fwrite(line.items, 1, line.count - 1, out);
        fprintf(out, " %" PRId64 "\n", value);
    }
    VEC_FREE(line);
    for (size_t i = 0; i < profile->strings.texts.count; i++) free(texts[i]);
    free(texts);
}

static bool write_folded(const struct export_request *request, struct error *err) {
    (void)err;
    const struct profile *profile = request->selection->profile;
    uint32_t *names = xcalloc(profile->frames.count, sizeof *names);
    for (size_t i = 0; i < profile->frames.count; i++)
        names[i] = profile->functions.items[profile->frames.items[i].function].name_id;
    struct labelled_tree tree;
    uint32_t *nodes = tree_project(&profile->paths, names, &tree);
    struct sums *by_path = sums_gather(request->selection, &request->metric, 1, BY_PATH);
    struct sums *by_node = sums_regroup(by_path, nodes, tree.nodes.count);
    write_lines(profile, &tree, by_node, request->out);
    sums_free(by_node);
    sums_free(by_path);
    tree_free(&tree);
    free(nodes);
    free(names);
    return true;
}

const struct export_format export_folded = {
    "folded", "one line for each call path, for flame graph tools", EXPORT_TEXT, write_folded};
