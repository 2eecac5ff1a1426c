/* tracee.h: one thread of a target, held under ptrace while the others run on. */
#pragma once
#include "launch/attach/arch.h"

struct tracee {
    const struct target *target;
    pid_t id; /* 0 once it has been let go */
    struct arch_state state;
};

/* False if it could not be stopped just now, with errno as ptrace left it or 0. It is then free. */
bool tracee_stop(struct tracee *tracee, const struct target *target, pid_t id);
/* The thread goes on as if nothing had happened. */
void tracee_release(struct tracee *tracee);

struct remote_call {
    const char *name; /* for messages */
    uint64_t function, restorer;
    uint64_t arguments[2];
    /* If there is one, it is copied to the thread's stack and back, and is the first argument. */
    void *block;
    size_t block_size;
    uint64_t wait_ns;
};

/* The result is not available. A call that outlasts its time limit is left to finish by itself, and
 * the thread is let go. */
bool tracee_call(struct tracee *tracee, const struct remote_call *call, struct error *err);
