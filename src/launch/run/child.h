/* child.h: the program's process, and standing in for it: whoever signals, stops or waits for the
 * launcher gets what they would have got from the program. */
#pragma once
#include "launch/monitor/recordings.h"

/* Returns 0 or a LAUNCH_ status. From here on our signals are blocked, also in new threads. */
int child_start(struct child *child, const char *path, char *const *arguments,
                char *const *variables, struct error *err);
/* Relays signals until the deadline. Returns true, at once, when the child has ended. */
bool child_wait(struct child *child, uint64_t deadline_ns);
/* Once it has ended: stops relaying, and lets Ctrl-C interrupt what remains. */
void child_release(void);
/* Dies by the child's signal, or returns its exit status. */
int child_mirror_exit(const struct child *child);
