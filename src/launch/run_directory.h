/* run_directory.h: the directory that a run writes to, and the name that marks this launcher's
 * files. */
#pragma once
#include "base/error.h"
#include "symbols/names.h"

struct run_directory {
    char *shown; /* as the user knows it */
    char *path;  /* absolute */
    char *run;   /* has no dot */
    char *claim; /* keeps other launchers out of the directory while it is still empty */
    bool was_created;
    int fd; /* of the directory as it first was, or 0 */
};

/* `given` must be new or empty; if NULL, a new directory is named after the command.
 * Free the result even after a failure. */
bool run_directory_prepare(struct run_directory *output, const char *given, const char *command,
                           struct error *err);
/* The same for a directory that others write to, whatever is in it. */
bool run_directory_share(struct run_directory *output, const char *path, struct error *err);
/* Takes a shared directory for ourselves, unless it has files or another launcher has taken it.
 * `is_contested` tells the latter. */
bool run_directory_claim(struct run_directory *output, bool *is_contested, struct error *err);
/* Once there is a file in it, which keeps others out as well. */
void run_directory_release(struct run_directory *output);
/* Sets the message for an errno. Always returns false. */
bool run_directory_cannot_write(const struct run_directory *output, int error, struct error *err);
/* Writes STEM.names in the directory. */
bool run_directory_save_names(const struct run_directory *output, const char *stem,
                              const struct names *names, struct error *err);
/* Makes the directory again, if something has removed it. */
void run_directory_restore(const struct run_directory *output);
/* Removes the directory if we made it and it is still empty. */
void run_directory_withdraw(struct run_directory *output);
/* Even if a later process has made another in its place. */
bool run_directory_was_removed(const struct run_directory *output);
void run_directory_free(struct run_directory *output);
