/* command_line.h: commands that messages suggest, ready for a shell. The caller frees each. */
#pragma once
#include "model/selection.h"

/* "cairn report cairn-app-4711 OPTIONS", for the whole profile. `options` may be "". */
char *profile_command(const struct profile *profile, const char *options);
/* The same with the selection's options, so that it shows the same figures and findings. */
char *selection_command(const struct selection *selection, const char *options);
/* The profile's location as an operand. */
char *profile_operand(const struct profile *profile);
/* Appends " --NAME VALUE" to `*options`. A flag's value is NULL. */
void command_add_option(char **options, const char *name, const char *value);
