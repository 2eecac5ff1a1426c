/* remote_call.h: what the tool asks of the runtime in a running process. It borrows one of the
 * process's threads, copies an errand onto its stack, and has it call ERRAND_FUNCTION. */
#pragma once
#include <stdint.h>

#define ERRAND_FUNCTION "cairn_run_errand"

/* The process may hold the runtime of another version, so numbers and fields keep their meaning. */
enum errand_kind {
    ERRAND_ATTACH = 1, /* begin a new profile, and hook the allocator */
    ERRAND_STOP,       /* record no new call, and remove the hooks */
    ERRAND_RELEASE,    /* give up the profile and its memory; no thread may be in the runtime */
    ERRAND_SCAN,       /* scan for leaks; `detail` is an enum scan_outcome */
};

enum errand_answer {
    ANSWER_UNKNOWN_KIND,
    ANSWER_DONE,
    ANSWER_PRELOADED,   /* the process has been profiled from its start */
    ANSWER_IN_USE,      /* an earlier attachment was not released; `detail` is its `owner` */
    ANSWER_NO_PROFILE,  /* the file could not be created */
    ANSWER_CANNOT_HOOK, /* mprotect was refused */
    ANSWER_MUST_SAMPLE, /* threads still count down to an earlier attachment's next sample */
    ANSWER_STOP_AGAIN,  /* a call in flight has reopened the fast path */
    ANSWER_BUSY,        /* another thread is running an errand */
};

enum { ERRAND_TEXT_SIZE = 8192, ERRAND_MOST_SETTINGS = 64 };

struct errand {
    uint32_t kind, answer;
    uint32_t owner; /* the tool's process id */
    uint32_t detail;
    /* For ERRAND_ATTACH: NAME=value strings back to back, and then an empty one. */
    char settings[ERRAND_TEXT_SIZE];
};
