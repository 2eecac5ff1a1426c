/* staging.h: recording to local storage, for a directory in which a write to a shared mapping may
 * stall or kill the program: see format/os/linux/file_systems.h. */
#pragma once
#include "launch/run_directory.h"

/* All zeros if the run records in place. */
struct staging {
    char *home; /* the run's own directory */
    char *link; /* in it, to the local one, so that readers find the files meanwhile */
};

/* If the output needs it, or SETTING_LOCAL_DIR is set, points `output->path` at a new local
 * directory. With no local storage to be found, it stays as it is. */
bool staging_begin(struct staging *staging, struct run_directory *output, struct error *err);
/* Moves the files home, and points `output->path` back there. That of a running process gets a
 * link, and the process moves it at its exit. A file that cannot be moved stays where it is, with a
 * warning. */
void staging_end(struct staging *staging, struct run_directory *output);
