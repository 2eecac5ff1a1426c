/* remote_call.h: what the tool asks of the runtime in a running process. It borrows one of the
 * process's threads, copies a remote call onto its stack, and has it call REMOTE_FUNCTION. */
#pragma once
#include <stdint.h>

/* The name must not change, as a process may hold the runtime of an earlier release. */
#define REMOTE_FUNCTION "cairn_run_errand"

/* The process may hold the runtime of another version, so numbers and fields keep their meaning. */
enum remote_kind {
    REMOTE_ATTACH = 1, /* begin a new profile, and hook the allocator */
    REMOTE_STOP,       /* record no new call, and remove the hooks */
    REMOTE_RELEASE,    /* give up the profile and its memory; no thread may be in the runtime */
    REMOTE_SCAN,       /* scan for leaks; `detail` is an enum scan_outcome */
};

enum remote_answer {
    ANSWER_UNKNOWN_KIND,
    ANSWER_DONE,
    ANSWER_PRELOADED,   /* the process has been profiled from its start */
    ANSWER_IN_USE,      /* an earlier attachment was not released; `detail` is its `owner` */
    ANSWER_NO_PROFILE,  /* the file could not be created */
    ANSWER_CANNOT_HOOK, /* mprotect was refused */
    ANSWER_MUST_SAMPLE, /* threads still count down to an earlier attachment's next sample */
    ANSWER_STOP_AGAIN,  /* a call in flight has reopened the fast path */
    ANSWER_BUSY,        /* another thread is running a remote call */
};

enum { REMOTE_TEXT_SIZE = 8192, REMOTE_MAX_SETTINGS = 64 };

struct remote_request {
    uint32_t kind, answer;
    uint32_t owner; /* the tool's process id */
    uint32_t detail;
    /* For REMOTE_ATTACH: NAME=value strings back to back, and then an empty one. */
    char settings[REMOTE_TEXT_SIZE];
};
