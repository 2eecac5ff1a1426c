/* database.c: builds the context tree, and puts the directory in place whole or not at all. */
#include "export/hpctoolkit/database.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/json.h"
#include "base/output.h"
#include "base/text.h"

enum { META, BY_THREAD_FILE, BY_CONTEXT_FILE, PRESENTATION, FILE_COUNT };
static const char *const file_names[FILE_COUNT] = {"meta.db", "profile.db", "cct.db",
                                                   "metrics/default.yaml"};

static uint32_t add_context(struct database *database, uint32_t parent, enum context_kind kind,
                            uint32_t subject) {
    return tree_child(&database->contexts, parent, subject * CONTEXT_KINDS + kind);
}

static bool *paths_of_main_threads(const struct profile *profile) {
    bool *on_main = xcalloc(profile->paths.nodes.count, sizeof *on_main);
    VEC_EACH(group, profile->groups)
        VEC_EACH(site, group->sites)
            on_main[site->path] |= profile->threads.items[site->thread].record.flags & THREAD_MAIN;
    for (uint32_t path = (uint32_t)profile->paths.nodes.count; --path;)
        on_main[path_parent(profile, path)] |= on_main[path];
    return on_main;
}

static void build_contexts(struct database *database) {
    const struct profile *profile = database->profile;
    struct sums *inclusive = sums_inclusive(database->by_path, &profile->paths);
    bool *on_main = paths_of_main_threads(profile);
    tree_init(&database->contexts);
    database->context_of_path = xcalloc(profile->paths.nodes.count, sizeof(uint32_t));
    for (uint32_t path = 1; path < profile->paths.nodes.count; path++) {
        if (sums_is_empty(inclusive, path)) continue;
        const struct frame *frame = path_frame(profile, path);
        uint32_t context = database->context_of_path[path_parent(profile, path)];
        enum entry_type entry = on_main[path] ? ENTRY_MAIN_THREAD : ENTRY_OTHER_THREAD;
        if (strcmp(path_function(profile, path)->name, FRAME_NAME_PARTIAL) == 0)
            entry = ENTRY_UNKNOWN;
        if (!context) context = add_context(database, 0, CONTEXT_ENTRY, entry);
        context = add_context(database, context, frame->inlined ? CONTEXT_INLINED : CONTEXT_CALLED,
                              frame->function);
        if (frame->line)
            context = add_context(database, context, CONTEXT_LINE, path_frame_id(profile, path));
        database->context_of_path[path] = context;
    }
    free(on_main);
    sums_free(inclusive);
}

/* JSON's strings are YAML's too. Frees the text. */
static char *quoted(char *text) { return json_format(json_take_text(text)); }

static void write_presentation(const struct sums *sums, struct db_file *file) {
    char *inputs = xstrdup("version: 0\ninputs:\n");
    char *roots = xstrdup("roots:\n");
    for (size_t i = 0; i < sums_columns(sums); i++) {
        char *name = quoted(export_metric_label(sums, i));
        char *description = quoted(text_safe(sums_metric(sums, i)->description));
        text_append(&inputs,
                    "  - &m%zui {metric: %s, scope: execution, formula: $$, combine: sum}\n"
                    "  - &m%zue {metric: %s, scope: function, formula: $$, combine: sum}\n",
                    i, name, i, name);
        text_append(
            &roots,
            "  - name: %s\n    description: %s\n    variants:\n      Sum:\n        render: "
            "[number, percent]\n"
            "        formula: {inclusive: {standard: *m%zui}, exclusive: {standard: *m%zue}}\n",
            name, description, i, i);
        free(description);
        free(name);
    }
    text_append(&inputs, "%s", roots);
    file->bytes.items = (uint8_t *)inputs;
    file->bytes.count = strlen(inputs);
    free(roots);
}

static bool save_file(const char *directory, const char *name, const struct db_file *file,
                      struct error *err) {
    char *path = text_format("%s/%s", directory, name);
    struct output output;
    bool ok = output_open(&output, path, true, err);
    if (ok) fwrite(file->bytes.items, 1, file->bytes.count, output.stream);
    ok = ok && output_close(&output, true, err);
    free(path);
    return ok;
}

static void remove_from(const char *directory, const char *name) {
    char *path = text_format("%s/%s", directory, name);
    (void)remove(path);
    free(path);
}

static bool save_into(char *temporary, const char *path, const struct db_file *files,
                      struct error *err) {
    if (!mkdtemp(temporary))
        return error_set(err, "cannot create %s: %s; choose another -o", path, strerror(errno));
    char *metrics = text_format("%s/metrics", temporary);
    mkdir(metrics, 0777);
    free(metrics);
    bool ok = true;
    for (size_t i = 0; ok && i < FILE_COUNT; i++)
        ok = save_file(temporary, file_names[i], &files[i], err);
    if (ok && rename(temporary, path) != 0)
        ok = error_set(err, "cannot create %s: %s; give -o a new or empty directory", path,
                       strerror(errno));
    if (ok) return true;
    for (size_t i = 0; i < FILE_COUNT; i++) remove_from(temporary, file_names[i]);
    remove_from(temporary, "metrics");
    rmdir(temporary);
    return false;
}

static bool write_database(const struct export_request *request, struct error *err) {
    if (!request->path || strcmp(request->path, "-") == 0)
        return error_set(err, "an HPCToolkit database is a directory; name it with -o");
    struct database database = {.request = request,
                                .profile = request->selection->profile,
                                .by_path = export_figures(request, err)};
    if (!database.by_path) return false;
    build_contexts(&database);
    struct db_file files[FILE_COUNT] = {0};
    db_write_meta(&database, &files[META]);
    db_write_values(&database, &files[BY_THREAD_FILE], &files[BY_CONTEXT_FILE]);
    write_presentation(database.by_path, &files[PRESENTATION]);

    size_t length = strlen(request->path);
    while (length > 1 && request->path[length - 1] == '/') length--;
    char *temporary = text_format("%.*s.XXXXXX", (int)length, request->path);
    bool ok = save_into(temporary, request->path, files, err);
    free(temporary);
    for (size_t i = 0; i < FILE_COUNT; i++) VEC_FREE(files[i].bytes);
    free(database.context_of_path);
    tree_free(&database.contexts);
    sums_free(database.by_path);
    return ok;
}

const struct export_format export_hpctoolkit = {
    "hpctoolkit", "HPCToolkit's version 4 database, a directory", EXPORT_OWN_FILES, write_database};
