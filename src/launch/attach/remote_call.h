/* remote_call.h: makes a running process call the runtime, with a request from
 * format/remote_call.h. */
#pragma once
#include "format/remote_call.h"
#include "launch/attach/code.h"

struct remote {
    struct target target;
    struct code *code;
    uint64_t restorer;
};

/* Refuses, with the cause, a process that cannot be entered. Close it even after a failure. */
bool remote_open(struct remote *remote, pid_t pid, struct error *err);
void remote_close(struct remote *remote);

/* Stops a thread at a safe point, loads the runtime if it is not there, and runs the remote call.
 * True if there was an answer. */
bool remote_run(struct remote *remote, struct remote_request *request, struct error *err);
/* True once every thread has been seen outside the runtime. */
bool remote_await_outside_runtime(struct remote *remote);
