/* children.h: the signals that a process sent to others, and how its children ended. Only a parent
 * learns which signal ended a process, and only the sender knows that it was meant. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

enum { TABLE_CHILDREN = 454 };

enum child_event {
    CHILD_SIGNALLED = 1, /* it sent the signal `code` */
    CHILD_KILLED,        /* it reaped a child that the signal `code` had ended */
    CHILD_EXITED,        /* it reaped a child that had exited with `code` */
    CHILD_TIED,          /* it asked for the signal `code` at its own parent's death */
};

struct child_record {
    uint16_t event; /* last */
    uint16_t code;
    /* Negative for a process group, and -1 for any process. 0 for the shell of system or popen. */
    int32_t pid;
    uint64_t first_ns, last_ns; /* they differ if a signal was sent again */
};

/* By Linux's numbers, whatever system reads the profile: ILL, TRAP, ABRT, BUS, FPE, SEGV, SYS. */
static inline bool signal_is_crash(uint32_t number) {
    return (number >= 4 && number <= 8) || number == 11 || number == 31;
}
