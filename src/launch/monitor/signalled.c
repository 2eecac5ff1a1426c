#include "launch/monitor/signalled.h"

#include <signal.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/os/linux/proc.h"
#include "format/records/children.h"

void signalled_add(struct signalled *signalled, struct image *image) {
    size_t count;
    const struct child_record *records = IMAGE_RECORDS(image, TABLE_CHILDREN, &count);
    for (size_t i = 0; i < count; i++) {
        uint32_t pid = (uint32_t)records[i].pid;
        if (!child_event_is_signal(records[i].event)) continue;
        signalled->has_unlisted_group |= records[i].pid < 0;
        if (records[i].pid > 0 && idmap_find(&signalled->pids, pid) == IDMAP_NONE)
            VEC_PUSH(signalled->may_be_alive, pid);
        idmap_add(&signalled->pids, pid, 0);
        uint64_t unix_ns = image_process(image)->start_unix_ns + records[i].first_ns;
        if (records[i].code == SIGKILL && records[i].event != CHILD_TIED)
            idmap_add(&signalled->kill_times, pid, (uint32_t)(unix_ns / SECOND));
        if (records[i].event == CHILD_IN_SIGNALLED_GROUP)
            idmap_add(&signalled->group_members, pid, 0);
    }
}

/* A member may have forked after its group was listed. */
bool signalled_may_include(const struct signalled *signalled, uint32_t pid, uint32_t parent_pid) {
    return signalled->has_unlisted_group || idmap_find(&signalled->pids, pid) != IDMAP_NONE ||
           idmap_find(&signalled->group_members, parent_pid) != IDMAP_NONE;
}

/* In ticks since boot; 0 if it has ended. */
static uint32_t start_of(uint32_t pid) {
    struct proc_stat stat = proc_stat((pid_t)pid);
    return stat.state == 'Z' ? 0 : stat.start;
}

/* The launcher and older processes are none of the run's. Within a tick, pids tell the order. */
bool signalled_any_is_alive(struct signalled *signalled) {
    uint32_t own_start = signalled->may_be_alive.count ? start_of((uint32_t)getpid()) : 0;
    for (; own_start && signalled->may_be_alive.count; signalled->may_be_alive.count--) {
        uint32_t pid = signalled->may_be_alive.items[signalled->may_be_alive.count - 1];
        if (pid > (uint32_t)getpid() ? start_of(pid) >= own_start : start_of(pid) > own_start)
            return true;
    }
    return false;
}

bool signalled_was_killed_at(const struct signalled *signalled, uint32_t pid, time_t time) {
    enum { MARGIN_SECONDS = 2 }; /* for a loaded machine */
    uint32_t killed = idmap_find(&signalled->kill_times, pid);
    return killed != IDMAP_NONE && llabs((long long)killed - (uint32_t)time) <= MARGIN_SECONDS;
}

void signalled_free(struct signalled *signalled) {
    VEC_FREE(signalled->may_be_alive);
    idmap_free(&signalled->kill_times);
    idmap_free(&signalled->pids);
    idmap_free(&signalled->group_members);
}
