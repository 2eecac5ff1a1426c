#include "model/merge/inputs.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "model/load/merged.h"
#include "store/directory.h"

struct merge_inputs {
    VEC(char *) lines;
    struct interned operands, parents;
    struct stat output;
    bool output_exists, output_is_input;
};

static void add_line(struct merge_inputs *inputs, enum input_kind kind, const char *text) {
    VEC_PUSH(inputs->lines, text_format("%c%s", kind, text));
    struct stat status;
    inputs->output_is_input |= inputs->output_exists && stat(text, &status) == 0 &&
                               status.st_dev == inputs->output.st_dev &&
                               status.st_ino == inputs->output.st_ino;
}

static void add_directory(struct merge_inputs *inputs, const char *path) {
    struct directory listing;
    struct error problem = {0};
    if (directory_list(path, &listing, &problem) && !listing.profiles.count &&
        !listing.elsewhere.count)
        error_set(&problem, "%s holds no profile; name a directory that cairn run recorded into",
                  path);
    if (problem.text[0]) add_line(inputs, INPUT_LOSS, problem.text);
    VEC_EACH(file, listing.profiles) add_line(inputs, INPUT_PROFILE, *file);
    VEC_EACH(file, listing.names) add_line(inputs, INPUT_NAMES, *file);
    VEC_EACH(text, listing.elsewhere) add_line(inputs, INPUT_LOSS, *text);
    directory_free(&listing);
}

static bool is_new(struct interned *seen, const char *text) {
    size_t known = seen->texts.count;
    return intern(seen, text) == known;
}

/* One file is read with the names that lie beside it, which a pattern may also have matched. */
static void add_file(struct merge_inputs *inputs, const char *path) {
    if (!text_ends(path, NAMES_SUFFIX)) add_line(inputs, INPUT_PROFILE, path);
    char *parent = xstrndup(path, text_basename(path) - path);
    struct directory listing = {0};
    struct error ignored;
    if (is_new(&inputs->parents, parent))
        directory_list(*parent ? parent : ".", &listing, &ignored);
    VEC_EACH(file, listing.names) add_line(inputs, INPUT_NAMES, *file);
    directory_free(&listing);
    free(parent);
}

static bool add_operand(struct merge_inputs *inputs, const char *path, struct error *err) {
    struct stat status;
    if (stat(path, &status) != 0)
        return error_set(err, "cannot open %s: %s; name a run's directory or a merged file", path,
                         strerror(errno));
    char *identity = text_format("%jx %jx", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    if (is_new(&inputs->operands, identity)) {
        (S_ISDIR(status.st_mode) ? add_directory : add_file)(inputs, path);
    } else {
        char *text = text_format("%s was given twice; it is counted once", path);
        add_line(inputs, INPUT_REPEAT, text);
        free(text);
    }
    free(identity);
    return true;
}

static bool holds_a_recording(const char *path) {
    struct error ignored;
    struct image *image = image_open(path, &ignored);
    bool recorded = image && !image_is_merged(image);
    image_close(image);
    return recorded;
}

static bool validate_output(const struct merge_inputs *inputs, const char *path,
                            struct error *err) {
    if (inputs->output_is_input)
        return error_set(
            err, "%s is one of the inputs, which are never changed; give -o a new name", path);
    if (inputs->output_exists && !S_ISREG(inputs->output.st_mode))
        return error_set(err, "%s exists and is not a plain file; give -o a file's name", path);
    if (inputs->output_exists && holds_a_recording(path))
        return error_set(
            err, "%s is a recorded profile, and is not overwritten; give -o a new name", path);
    char *parent = text_format("%.*s.", (int)(text_basename(path) - path), path);
    bool writable = (*path && access(parent, W_OK | X_OK) == 0) ||
                    error_set(err, "cannot write '%s': %s; give -o another place", path,
                              strerror(*path ? errno : ENOENT));
    free(parent);
    return writable;
}

static int by_text(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

bool merge_inputs_list(char *const *operands, size_t count, const char *output, struct bytes *lines,
                       struct error *err) {
    struct merge_inputs inputs = {0};
    inputs.output_exists = output && stat(output, &inputs.output) == 0;
    char **sorted = xmemdup(operands, count * sizeof *operands, count * sizeof *operands);
    qsort(sorted, count, sizeof *sorted, by_text);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) ok = add_operand(&inputs, sorted[i], err);
    ok = ok && (!output || validate_output(&inputs, output, err));
    VEC_SORT(inputs.lines, by_text);
    VEC_EACH(line, inputs.lines) {
        if (ok) bytes_add(lines, *line, strlen(*line) + 1);
        free(*line);
    }
    VEC_FREE(inputs.lines);
    interned_free(&inputs.operands);
    interned_free(&inputs.parents);
    free(sorted);
    return ok;
}

struct input_file {
    const struct occurrence *occurrences;
    size_t count;
};

/* A merged file goes before its own inputs, which are then the ones to be left out. */
static int by_precedence(const void *left, const void *right) {
    const struct input_file *a = left;
    const struct input_file *b = right;
    int order = ORDER(b->count, a->count);
    if (!order) order = ORDER(b->occurrences->completeness, a->occurrences->completeness);
    return order ? order : ORDER(a->occurrences->file, b->occurrences->file);
}

struct overlaps merge_inputs_overlaps(const struct occurrence *occurrences, size_t count) {
    VEC(struct input_file) files = {0};
    for (size_t i = 0; i < count; i++) {
        if (!i || occurrences[i].file != occurrences[i - 1].file)
            VEC_PUSH(files, (struct input_file){&occurrences[i], 0});
        files.items[files.count - 1].count++;
    }
    VEC_SORT(files, by_precedence);
    struct overlaps overlaps = {0};
    struct idmap holders = {0};
    VEC_EACH(file, files) {
        struct overlap overlap = {file->occurrences->file, IDMAP_NONE, false};
        for (size_t i = 0; i < file->count; i++) {
            uint32_t holder = idmap_find(&holders, file->occurrences[i].identity);
            overlap.is_loss |= holder == IDMAP_NONE;
            if (holder < overlap.kept) overlap.kept = holder;
        }
        if (overlap.kept != IDMAP_NONE) VEC_PUSH(overlaps, overlap);
        for (size_t i = 0; overlap.kept == IDMAP_NONE && i < file->count; i++)
            idmap_add(&holders, file->occurrences[i].identity, overlap.file);
    }
    idmap_free(&holders);
    VEC_FREE(files);
    return overlaps;
}
