/* attach.h: profiles the heap of a process that is already running, and then leaves it. */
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
    bool force; /* in spite of a seccomp filter */
};

bool attach(const struct attach_options *options, struct error *err);
