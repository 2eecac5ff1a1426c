/* stop_signal.h: stopping the other threads with no ptrace, in a process that is exiting.
 * Context: under the runtime's lock, unless a comment says otherwise. */
#pragma once
#include "runtime/os/linux/proc/task_list.h"
#include "runtime/os/stop_the_world.h"

/* How long a thread that was waiting goes on doing so, and how long one may take to stop. */
enum { PARK_NS = 250000000, TIMEOUT_SECONDS = 2 };

/* As the functions of os/stop_the_world.h. */
enum os_stop_result stop_signal_stop(struct os_world *world, const struct task_list *tasks);
void stop_signal_park(void);
void stop_signal_resume(void);

/* From any thread that waits with its signals blocked: it stops here if it has been asked to. */
void stop_signal_poll(void);
