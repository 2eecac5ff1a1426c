#include "model/command_line.h"

#include "base/text.h"

char *profile_operand(const struct profile *profile) {
    char *path = text_format("%s%s", *profile->location == '-' ? "./" : "", profile->location);
    char *operand = text_quoted(path);
    free(path);
    return operand;
}

static char *command(const struct profile *profile, const char *given, const char *options) {
    char *operand = profile_operand(profile);
    char *text = text_format("cairn report %s%s%s%s", operand, given, *options ? " " : "", options);
    free(operand);
    return text;
}

char *profile_command(const struct profile *profile, const char *options) {
    return command(profile, "", options);
}

char *selection_command(const struct selection *selection, const char *options) {
    char *given = xstrdup(selection->options ? selection->options : "");
    if (*selection->heap) command_add_option(&given, "heap", selection->heap);
    char *text = command(selection->profile, given, options);
    free(given);
    return text;
}

void command_add_option(char **options, const char *name, const char *value) {
    text_append(options, " --%s", name);
    if (!value) return;
    char *quoted = text_quoted(value);
    text_append(options, " %s", quoted);
    free(quoted);
}

char *snapshot_command(const struct profile *profile, const struct process *process,
                       const char *options) {
    if (profile_is_merged(profile) || strcmp(process->file, profile->location) == 0) return NULL;
    char *operand = profile_operand(profile);
    return reconcat(operand, "cairn snapshot ", options, *options ? " " : "", operand, NULL);
}

/* Skips a space and the word after it, which may be quoted. */
static const char *after_word(const char *at) {
    if (*at != ' ') return at;
    for (at++; *at && *at != ' '; at++) {
        const char *close = strchr("'\"", *at) ? strchr(at + 1, *at) : NULL;
        if (close)
            at = close;
        else if (*at == '\\' && at[1])
            at++;
    }
    return at;
}

size_t command_length(const char *text) {
    static const char *const commands[] = {"cairn report ", "cairn snapshot ", NULL};
    static const char *const flags[] = {" --all", " --no-fold", NULL};
    if (!text_starts_any(text, commands)) return 0;
    const char *end = after_word(text + strlen("cairn"));
    if (!text_starts(end, " --")) end = after_word(end);
    while (text_starts(end, " --"))
        end = text_starts_any(end, flags) ? after_word(end) : after_word(after_word(end));
    return (size_t)(end - text);
}
