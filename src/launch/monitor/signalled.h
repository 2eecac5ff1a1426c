/* signalled.h: the processes that the run itself has sent a signal, and that may be ending. */
#pragma once
#include <time.h>

#include "base/alloc.h"
#include "base/idmap.h"
#include "store/image.h"

/* Zero it to begin. */
struct signalled {
    struct idmap pids, group_members;
    struct idmap kill_times; /* by pid: the second in which it was sent SIGKILL */
    VEC(uint32_t) may_be_alive;
    bool has_unlisted_group; /* whose members are not on record */
};

/* Adds the signals that the image's process sent, or asked for at its parent's death. */
void signalled_add(struct signalled *signalled, struct image *image);
bool signalled_may_include(const struct signalled *signalled, uint32_t pid, uint32_t parent_pid);
/* Asks /proc, which also knows those that have no profile yet. */
bool signalled_any_is_alive(struct signalled *signalled);
/* Whether the process was sent SIGKILL at about that time. */
bool signalled_was_killed_at(const struct signalled *signalled, uint32_t pid, time_t time);
void signalled_free(struct signalled *signalled);
