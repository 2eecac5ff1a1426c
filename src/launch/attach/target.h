/* target.h: a process that is already running, as /proc shows it. */
#pragma once
#include <stdint.h>
#include <sys/types.h>

#include "base/alloc.h"
#include "base/error.h"

struct task_status {
    char name[32];
    char state; /* as ps shows it */
    pid_t process, tracer;
    uid_t users[3]; /* real, effective, saved */
    gid_t group;
    int seccomp, seccomp_filters;
    bool has_shadow_stack;
};
/* False if there is no such thread. */
bool task_status(pid_t id, struct task_status *out);
static inline bool task_has_ended(const struct task_status *status) {
    return status->state == 'Z' || status->state == 'X';
}

enum { AUXILIARY_WORDS = 128 };

struct target {
    pid_t pid;
    pid_t sentinel; /* a thread that was alive: a main thread that has ended shows nothing */
    struct task_status status;
    int memory; /* reads nothing after an exec, so a stale address is never used */
    int root;   /* its root directory */
    bool shares_files;
    uint64_t auxiliary[AUXILIARY_WORDS];
};

/* Refuses, with the cause, a process that we may not or cannot work in. It does not disturb it.
 * Close the target even after a failure. */
bool target_open(struct target *target, pid_t pid, struct error *err);
void target_close(struct target *target);

typedef VEC(pid_t) thread_ids;
/* The main thread comes first. Also renews `sentinel`. Free it with VEC_FREE. */
thread_ids target_threads(struct target *target);
/* True once it has ended, or become another program. */
bool target_is_gone(const struct target *target);
bool target_was_replaced(const struct target *target);
/* 0 if there is no such entry. */
uint64_t target_auxiliary(const struct target *target, uint64_t type);

bool target_read(const struct target *target, uint64_t address, void *out, size_t size);
bool target_write(const struct target *target, uint64_t address, const void *bytes, size_t size);

struct region {
    uint64_t start, end;
    bool is_code, is_main_stack, is_vdso;
};
typedef VEC(struct region) regions;
regions target_regions(const struct target *target);
/* NULL if the address is not mapped. */
const struct region *region_at(const regions *all, uint64_t address);
