/* target.h: a process that is already running, as /proc shows it. */
#pragma once
#include <stdint.h>
#include <sys/types.h>

#include "base/alloc.h"
#include "base/error.h"
#include "base/os/linux/proc.h"

enum { AUXILIARY_WORDS = 128 };

struct target {
    pid_t pid;
    pid_t live_thread; /* a thread that was alive: a main thread that has ended shows nothing */
    struct proc_status status;
    int memory; /* reads nothing after an exec, so a stale address is never used */
    int root;   /* its root directory */
    bool shares_files;
    uint64_t auxiliary[AUXILIARY_WORDS];
};

/* Refuses, with the cause, a process that we may not or cannot work in. It does not disturb it.
 * Close the target even after a failure. */
bool target_open(struct target *target, pid_t pid, struct error *err);
void target_close(struct target *target);

/* The main thread comes first. Also renews `live_thread`. Free it with VEC_FREE. */
proc_ids target_threads(struct target *target);
/* True once it has ended, or become another program. */
bool target_is_gone(const struct target *target);
bool target_was_replaced(const struct target *target);
/* 0 if there is no such entry. */
uint64_t target_auxiliary(const struct target *target, uint64_t type);

bool target_read(const struct target *target, uint64_t address, void *out, size_t size);
bool target_write(const struct target *target, uint64_t address, const void *bytes, size_t size);
