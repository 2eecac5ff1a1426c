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
