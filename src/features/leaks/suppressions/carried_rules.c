#include "features/leaks/suppressions/carried_rules.h"

#include <unistd.h>

#include "base/text.h"
#include "format/records/carried_rules.h"
#include "format/records/leaks.h"

#define OPTIONS_ADVICE \
    "write NAME=VALUE, with : between options and quotes around a value that holds one"

/* Frees `text`. */
static void add_problem(struct carried_rules *carried, char *text) {
    intern(&carried->problems, text);
    free(text);
}

static struct rule_source *add_source(struct carried_rules *carried, const struct profile *profile,
                                      const char *name, const char *text) {
    uint32_t index = intern(&carried->texts, text);
    if (index < carried->sources.count) return &carried->sources.items[index];
    struct rule_source source = {.name = xstrdup(name),
                                 .processes = xcalloc(profile->processes.count, sizeof(bool))};
    struct error err;
    if (!suppressions_parse(&source.rules, source.name, text, &err)) {
        suppressions_free(&source.rules);
        add_problem(carried, text_format("no rule is used from %s", err.text));
    }
    VEC_PUSH(carried->sources, source);
    return &carried->sources.items[index];
}

static void read_process(struct carried_rules *carried, const struct profile *profile, size_t index,
                         struct interned *files_met) {
    const struct process *process = &profile->processes.items[index];
    size_t count;
    for (const struct carried_rules_record *record =
             IMAGE_RECORDS(process->image, TABLE_CARRIED_RULES, &count);
         count--; record++) {
        const char *name = image_string(process->image, record->name);
        const char *text = image_string(process->image, record->text);
        if (record->kind == CARRIED_BUILT_IN) {
            char *label = text_format("%s of %s", name, process->program);
            add_source(carried, profile, label, text)->processes[index] = true;
            free(label);
        } else if (record->kind == CARRIED_FILE) {
            add_source(carried, profile, name, text)->processes[index] = true;
        } else if (record->kind == CARRIED_UNREADABLE) {
            add_problem(
                carried,
                text_format("no rule is used from %s, as %s; give suppressions= in " LSAN_OPTIONS
                            " the full path of a file of rules",
                            name, text));
        } else if (record->kind == CARRIED_BAD_OPTIONS) {
            add_problem(carried,
                        text_format("%s is malformed: '%.200s'; " OPTIONS_ADVICE, name, text));
        }
        if (record->kind != CARRIED_BUILT_IN) intern(files_met, name);
    }
}

/* LeakSanitizer also looks for a relative name there. Returns whether any program has it. */
static bool read_beside_programs(struct carried_rules *carried, const struct profile *profile,
                                 const char *name) {
    bool found = false;
    for (size_t i = 0; *name != '/' && i < profile->processes.count; i++) {
        const struct process *process = &profile->processes.items[i];
        const char *program = image_string(process->image, process->record.executable);
        char *path = text_format("%.*s%s", (int)(text_basename(program) - program), program, name);
        struct error ignored;
        char *text = access(path, R_OK) == 0 ? suppressions_read_text(path, &ignored) : NULL;
        if (text) add_source(carried, profile, path, text)->processes[i] = found = true;
        free(text);
        free(path);
    }
    return found;
}

/* `files_met` are those that the processes have dealt with, which may be gone by now. */
static void read_environment(struct carried_rules *carried, const struct profile *profile,
                             const struct interned *files_met) {
    const char *options = getenv(LSAN_OPTIONS);
    struct option_value file = {0};
    if (options && !lsan_options_find_file(options, &file)) {
        add_problem(carried,
                    text_format(LSAN_OPTIONS " is malformed: '%.200s'; " OPTIONS_ADVICE, options));
        return;
    }
    if (!file.length) return;
    char *name = xstrndup(file.start, file.length);
    struct error err;
    char *text = suppressions_read_text(name, &err);
    if (text)
        memset(add_source(carried, profile, name, text)->processes, true, profile->processes.count);
    else if (!read_beside_programs(carried, profile, name) &&
             intern_find(files_met, name) == IDMAP_NONE)
        add_problem(carried, text_format("%s in " LSAN_OPTIONS, err.text));
    free(text);
    free(name);
}

struct carried_rules carried_rules_read(const struct selection *selection) {
    const struct profile *profile = selection->profile;
    const char *setting = getenv(SETTING_LSAN);
    struct carried_rules carried = {0};
    if (setting && strcmp(setting, "0") == 0) return carried;
    struct interned files_met = {0};
    for (size_t i = 0; i < profile->processes.count; i++)
        if (selection->processes[i]) read_process(&carried, profile, i, &files_met);
    /* The processes had this environment, unless a script changed it for them. */
    if (!profile->is_own_run) read_environment(&carried, profile, &files_met);
    interned_free(&files_met);
    return carried;
}

void carried_rules_free(struct carried_rules *carried) {
    VEC_EACH(source, carried->sources) {
        suppressions_free(&source->rules);
        free(source->name);
        free(source->processes);
    }
    VEC_FREE(carried->sources);
    interned_free(&carried->texts);
    interned_free(&carried->problems);
}
