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
/* "cairn snapshot OPTIONS cairn-app-4711", or NULL if the profile is one file and not the directory
 * in which `process` records. */
char *snapshot_command(const struct profile *profile, const struct process *process,
                       const char *options);

/* The length of the command like those above with which a text starts, or 0. */
size_t command_length(const char *text);
