/* signal_sentinel.h: a sleeping second child, in our process group, that answers what we cannot
 * see. A signal does not say whether it was sent to us alone or to the whole group, in which case
 * the program has it already. The witness gets it only in the second case. */
#pragma once
#include <stdbool.h>
#include <sys/types.h>

struct witness {
    pid_t pid; /* -1 if it could not be started; it then sees nothing */
    int socket;
};

/* Call with the signals of interest blocked. */
struct witness witness_start(void);
void witness_stop(struct witness *witness);

/* Whether it too has received the signal. Each delivery is reported once. */
bool witness_saw(struct witness *witness, int signal);
/* Until the next call here: send us SIGCONT as soon as `stopped` is no longer stopped. */
void witness_wake_us_with(struct witness *witness, pid_t stopped);
void witness_rest(struct witness *witness);
