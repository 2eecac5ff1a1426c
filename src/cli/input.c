#include "cli/input.h"

#include "features/leaks/apply_suppressions.h"
#include "model/command_line.h"

const struct option_spec filter_options[] = {
    [FILTER_PROCESS] = {"process", 'p', "PID|NAME",
                        "keep only this process or program; or rank:N, or host:NAME", true, NULL},
    [FILTER_THREAD] = {"thread", 't', "TID|NAME", "keep only this thread; 'main' is the first",
                       true, NULL},
    [FILTER_FUNCTION] = {"function", 0, "NAME",
                         "keep only call paths through this function; names may hold * and ?", true,
                         NULL},
    [FILTER_MODULE] = {"module", 0, "NAME", "keep only call paths through this binary or library",
                       true, NULL},
    {"heap", 0, "NAME", "a named heap, in place of malloc's", false, NULL},
    {0},
};

const struct option_spec fold_options[] = {
    {"own", 0, "PREFIX", "this source directory or library is your own code, and is not folded",
     true, NULL},
    {"fold", 0, "NAME", "charge this wrapper's figures to its callers", true, NULL},
    {"no-fold", 0, NULL, "fold no wrappers or library frames automatically", false, NULL},
    {0},
};

static bool is_among(const struct option_spec *spec, const struct option_spec *table) {
    while (table->name && table != spec) table++;
    return table == spec;
}

/* Those that change the figures or the findings, for the commands that a report suggests. */
static char *repeated_options(const struct arguments *arguments) {
    char *options = NULL;
    VEC_EACH(given, arguments->options) {
        const char *name = given->spec->name;
        if ((is_among(given->spec, filter_options) && strcmp(name, "heap") != 0) ||
            is_among(given->spec, fold_options) || strcmp(name, "suppressions") == 0)
            command_add_option(&options, name, given->value);
    }
    return options;
}

static bool apply_filters(struct selection *selection, const struct arguments *arguments,
                          struct error *err) {
    const char *heap = arguments_value(arguments, "heap");
    if (heap && !selection_set_heap(selection, heap, err)) return false;
    VEC(struct filter) filters = {0};
    VEC_EACH(given, arguments->options)
        for (enum filter_kind kind = 0; kind < FILTER_KINDS; kind++)
            if (given->spec == &filter_options[kind])
                VEC_PUSH(filters, (struct filter){kind, given->value});
    bool ok = selection_filter(selection, filters.items, filters.count, err);
    VEC_FREE(filters);
    selection->options = repeated_options(arguments);
    return ok;
}

bool input_open(struct input *input, const char *location, const struct arguments *arguments,
                struct error *err) {
    return input_open_run(input, location, NULL, arguments, err);
}

bool input_open_run(struct input *input, const char *location, const char *run,
                    const struct arguments *arguments, struct error *err) {
    input->profile = profile_load(location, &(struct load_options){.run = run}, err);
    if (!input->profile) return false;
    selection_init(&input->selection, input->profile);
    if (apply_filters(&input->selection, arguments, err)) return true;
    input_close(input);
    return false;
}

bool input_open_suppressed(struct input *input, const char *location,
                           const struct arguments *arguments, struct error *err) {
    struct suppressions rules = {0};
    bool ok = true;
    const char *path;
    for (size_t i = 0; ok && (path = arguments_nth(arguments, "suppressions", i)); i++)
        ok = suppressions_read(&rules, path, err);
    ok = ok && input_open(input, location, arguments, err);
    if (ok) profile_suppress(input->profile, &rules);
    suppressions_free(&rules);
    return ok;
}

void input_close(struct input *input) {
    selection_free(&input->selection);
    profile_free(input->profile);
}

struct fold_options input_fold_options(const struct arguments *arguments) {
    struct fold_options fold = {.keep_frames = arguments_has(arguments, "no-fold")};
    for (const char *name; (name = arguments_nth(arguments, "fold", fold.wrappers.count));)
        VEC_PUSH(fold.wrappers, name);
    for (const char *prefix; (prefix = arguments_nth(arguments, "own", fold.own.count));)
        VEC_PUSH(fold.own, prefix);
    return fold;
}
