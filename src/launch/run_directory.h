/* run_directory.h: the directory that a run writes to, and the name that marks this launcher's
 * files. */
#pragma once
#include "base/error.h"
#include "symbols/names.h"

struct output {
    char *shown; /* as the user knows it */
    char *path;  /* absolute */
    char *run;   /* has no dot */
    char *claim; /* keeps other launchers out of the directory while it is still empty */
    bool was_created;
    int held; /* the directory as it first was, or 0 */
};

/* `given` must be new or empty; if NULL, a new directory is named after the command.
 * Free the result even after a failure. */
bool output_prepare(struct output *output, const char *given, const char *command,
                    struct error *err);
/* The same for a directory that others write to, whatever is in it. */
bool output_share(struct output *output, const char *path, struct error *err);
/* Takes a shared directory for ourselves, unless it has files or another launcher has taken it.
 * `is_contested` tells the latter. */
bool output_claim(struct output *output, bool *is_contested, struct error *err);
/* Once there is a file in it, which keeps others out as well. */
void output_release(struct output *output);
/* Sets the message for an errno. Always returns false. */
bool output_cannot_write(const struct output *output, int error, struct error *err);
/* Writes STEM.names in the directory. */
bool output_save_names(const struct output *output, const char *stem, const struct names *names,
                       struct error *err);
/* Makes the directory again, if something has removed it. */
void output_restore(const struct output *output);
/* Removes the directory if we made it and it is still empty. */
void output_withdraw(struct output *output);
/* Even if a later process has made another in its place. */
bool output_was_removed(const struct output *output);
void output_free(struct output *output);
