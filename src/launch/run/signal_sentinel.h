/* signal_sentinel.h: a sleeping second child, in our process group, that answers what we cannot
 * see. A signal does not say whether it was sent to us alone or to the whole group, in which case
 * the program has it already. The sentinel gets it only in the second case. */
#pragma once
#include <stdbool.h>
#include <sys/types.h>

struct sentinel {
    pid_t pid; /* -1 if it could not be started; it then sees nothing */
    int socket;
};

/* Call with the signals of interest blocked. */
struct sentinel sentinel_start(void);
void sentinel_stop(struct sentinel *sentinel);

/* Whether it too has received the signal. Each delivery is reported once. */
bool sentinel_saw(struct sentinel *sentinel, int signal);
/* Until the next call here: send us SIGCONT as soon as `stopped` is no longer stopped. */
void sentinel_wake_us_with(struct sentinel *sentinel, pid_t stopped);
void sentinel_cancel_wake(struct sentinel *sentinel);
