/* children.h: the signals that a process sent to others, and how its children ended. Only a parent
 * learns which signal ended a process, and only the sender knows that it was meant. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

enum child_event {
    CHILD_SIGNALLED = 1, /* it sent the signal `code` */
    CHILD_KILLED,        /* it reaped a child that the signal `code` had ended */
    CHILD_EXITED,        /* it reaped a child that had exited with `code` */
    CHILD_TIED,          /* it asked for the signal `code` at its own parent's death */
    /* It sent the signal `code` to a group of which the process was a member. The group itself has
     * a CHILD_SIGNALLED record only if its members could not be listed. */
    CHILD_IN_SIGNALLED_GROUP,
    CHILD_FOUND_KILLED, /* it was about to signal a process that the signal `code` had ended */
};

static inline bool child_event_is_signal(uint16_t event) {
    return event == CHILD_SIGNALLED || event == CHILD_TIED || event == CHILD_IN_SIGNALLED_GROUP;
}

struct child_record {
    uint16_t event; /* last; 0 again if the signal could not be sent */
    uint16_t code;
    /* Negative for a process group, and -1 for any process. 0 for the shell of system or popen. */
    int32_t pid;
    /* A signal was sent between these, once or more. If it ended the sender, `last_ns` is a bound.
     */
    uint64_t first_ns, last_ns;
};

/* By Linux's numbers, whatever system reads the profile: ILL, TRAP, ABRT, BUS, FPE, SEGV, SYS. */
static inline bool signal_is_crash(uint32_t number) {
    return (number >= 4 && number <= 8) || number == 11 || number == 31;
}
