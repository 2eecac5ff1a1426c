#include "model/attribution/fold_options.h"

#include "base/text.h"
#include "model/attribution/naming.h"
#include "model/attribution/own_prefix.h"
#include "model/command_line.h"

const struct fold_options fold_defaults;

static bool has_function(const struct profile *profile, const char *name) {
    VEC_EACH(function, profile->functions)
        if (naming_matches(name, function->name)) return true;
    return false;
}

static bool has_prefix(const struct profile *profile, const char *text) {
    struct own_prefix prefix = own_prefix_read(profile, text);
    bool found = prefix.reading != OWN_NOTHING;
    own_prefix_free(&prefix);
    return found;
}

bool fold_options_validate(const struct fold_options *options,
                           const struct profile *const *profiles, size_t count, struct error *err) {
    VEC_EACH(name, options->wrappers) {
        size_t i = 0;
        while (i < count && !has_function(profiles[i], *name)) i++;
        if (i < count) continue;
        char *command = profile_command(profiles[count - 1], "--view bottom-up --no-fold");
        error_set(err, "no function matches --fold '%.200s'; %s shows them", *name, command);
        free(command);
        return false;
    }
    VEC_EACH(text, options->own) {
        size_t i = 0;
        if (!**text) return error_set(err, "--own '' names nothing; give a directory or a library");
        while (i < count && !has_prefix(profiles[i], *text)) i++;
        if (i < count) continue;
        char *command = profile_command(profiles[count - 1], "--view modules");
        text_complain(
            "warning: no source file or binary on a call path matches --own '%.200s'; give a "
            "directory as the compiler saw it, or a library that %s lists",
            *text, command);
        free(command);
    }
    return true;
}

void fold_options_complain(const struct fold_options *options, const struct profile *profile) {
    struct error problem;
    if (!fold_options_validate(options, &profile, 1, &problem))
        text_complain("warning: %s", problem.text);
}

struct fold_options fold_options_matching(const struct fold_options *options,
                                          const struct profile *profile) {
    struct fold_options matching = {.keep_frames = options->keep_frames};
    VEC_EACH(name, options->wrappers)
        if (has_function(profile, *name)) VEC_PUSH(matching.wrappers, *name);
    VEC_EACH(text, options->own)
        if (has_prefix(profile, *text)) VEC_PUSH(matching.own, *text);
    return matching;
}

void fold_options_free(struct fold_options *options) {
    VEC_FREE(options->wrappers);
    VEC_FREE(options->own);
}
