/* staging.h: recording on local storage, where a mapping in the run's directory is unsafe or
 * refused. A link stands in for the file there, until the process moves it home at its exit.
 * Context: under the lock. No call raises a signal. */
#pragma once
#include "runtime/os/file.h"

/* As os_file_create, but it may create the file elsewhere, by preference in `local` unless that is
 * NULL. `file->path` then says where. */
int os_staging_create(struct os_file *file, const char *local);
/* As os_file_create, in the staging directory of a launcher that may be ending just now. `home` is
 * the file's path in the run's directory. */
int os_staging_join(struct os_file *file, const char *home);
/* Whether `directory` is a launcher's staging directory that it will not look at again. */
bool os_staging_was_left(const char *directory);
/* Whether `path` is a profile, and no link to one. */
bool os_staging_is_home(const char *path);
/* If `home` is a link to the staged file of an image that has called exec, moves that there.
 * Returns whether it did. */
bool os_staging_collect(const char *home);
/* Removes a staged file, and its directory if that is then empty. */
void os_staging_discard(const char *path);
