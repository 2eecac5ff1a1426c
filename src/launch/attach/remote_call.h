/* remote_call.h: running errands (format/remote_call.h) in a process that is already running. */
#pragma once
#include "format/remote_call.h"
#include "launch/attach/code.h"

struct visit {
    struct target target;
    struct code *code;
    uint64_t restorer;
};

/* Refuses, with the cause, a process that cannot be visited. Close it even after a failure. */
bool visit_open(struct visit *visit, pid_t pid, struct error *err);
void visit_close(struct visit *visit);
bool visit_has_runtime(const struct visit *visit);

/* Borrows a thread at a safe point, loads the runtime if it is not there, and runs the errand.
 * True if there was an answer. */
bool visit_run(struct visit *visit, struct errand *errand, struct error *err);
/* True once every thread has been seen outside the runtime. */
bool visit_await_quiet(struct visit *visit);
