/* other_processes.h: what /proc tells of processes besides this one.
 * Context: any. It reaps nothing, and uses under 2 KiB of stack. */
#pragma once
#include "runtime/util/compiler.h"

/* Whether /proc can be read, and numbers processes as this one does. The rest relies on that. */
bool others_are_visible(void);

struct other_state {
    bool has_ended; /* or is past saving, as while it dumps core; false if that cannot be told */
    int signal;     /* that ended it, or 0 */
};

struct other_state other_state_of(int pid);
/* Visits the members of a process group, dead or alive. False if they cannot all be listed. */
bool others_each_in_group(int group, void (*visit)(void *context, int pid), void *context);
