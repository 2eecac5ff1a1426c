/* attach.h: `cairn attach`, which profiles the heap of a running process and then leaves it.
 *
 * One of its threads is stopped under ptrace at a safe point (safety.h), made to dlopen the runtime
 * (inject.h) and to call it (remote_call.h), and then restored. The other threads are never stopped
 * for that. */
#pragma once
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

struct attach_options {
    pid_t pid;
    const char *events;   /* MEMLEAK, with or without a period */
    const char *output;   /* NULL for the default */
    uint64_t duration_ns; /* 0: until we are interrupted */
    bool quiet;
    bool force;                      /* in spite of a seccomp filter */
    const struct fold_options *fold; /* for the closing report */
};

bool attach(const struct attach_options *options, struct error *err);
