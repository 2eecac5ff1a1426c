/* requests.h: the calls that a program makes through cairn/cairn.h.
 * To add one: a number and a function in that header, and a row in hooks/linux/requests.c. */
#pragma once
#include "arch.h"
#include "cairn/cairn.h"

struct request {
    uint64_t arguments[CAIRN_REQUEST_ARGUMENTS]; /* 0 where an older program gave none */
    struct frame_state caller;
};

/* Runs outside cairn, possibly in a signal handler and whatever the events are. */
typedef uint64_t request_handler(const struct request *request);
