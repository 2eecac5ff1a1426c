/* child.h: the program's process, with the runtime in it. */
#pragma once
#include <stdint.h>

#include "base/os/windows/win32.h"
#include "launch/run/program.h"

struct child {
    HANDLE process;
    DWORD pid;
    DWORD exit_code;
    uint64_t end_unix_ns;
    uint64_t resident_peak; /* bytes */
};

/* Where cairn.dll is, or NULL. The caller frees it. */
char *child_runtime_path(struct error *err);
/* `command` is the end of our own arguments. The program gets our environment and handles.
 * Returns 0 or a LAUNCH_ status. From here on, Ctrl-C is left to the program. */
int child_start(struct child *child, const struct program *program, char *const *command,
                const char *runtime, struct error *err);
/* Waits for its end, after which Ctrl-C ends us again. */
void child_wait(struct child *child);
