/* interruptible_wait.h: waiting that Ctrl-C, SIGTERM or a hang-up ends in good order. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

struct wait {
    uint64_t start_ns, limit_ns;
};

/* Sleeps a little, and the longer the older the wait. False when the time is up. */
bool wait_continues(struct wait wait);
/* For a launcher, whose signals are blocked: whether SIGTERM or SIGHUP is pending. */
bool wait_is_told_to_stop(void);

/* From here on those signals no longer kill us, and neither does a closed pipe or a full file. */
void wait_begin(void);
/* Sleeps until the time, by clock_now. False, at once, if we have been asked to stop. */
bool wait_until(uint64_t deadline_ns);
