/* running.h: finds the directory of a run that is still recording. The caller frees a result. */
#pragma once
#include <sys/types.h>

#include "base/error.h"

/* False, with the reason, unless some process is recording into the directory. */
bool running_require(const char *directory, struct error *err);
/* Among the current directory's. */
char *running_newest(struct error *err);
/* `pid` is a profiled process, or its launcher. */
char *running_of_process(pid_t pid, struct error *err);
/* The profile that the process has mapped, spelled as it sees it, or NULL. */
char *running_file_of(pid_t pid);
