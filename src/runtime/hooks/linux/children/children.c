/* These hooks are exported, since rebinding would cost every process a scan of its relocations.
 * They come before those that time waits, and hold nothing while libc may cancel the thread. */
#include "runtime/hooks/linux/children/children.h"

#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "cairn/source.h"
#include "format/records/children.h"
#include "runtime/core/guard.h"
#include "runtime/os/linux/proc/other_processes.h"
#include "runtime/os/linux/proc/proc.h"
#include "runtime/profile/storage.h"

enum {
    PIDFD_SEND_SIGNAL = 424, /* the same on every architecture */
    PIDFD_TO_GROUP = 4,
    ANY_PROCESS = -1,
    RECORDS_PER_TIER = 1 << 15,
    RECENT_RECORDS = 64,
    LONGEST_SENDING_NS = 1000000000,
};

static struct table records = TABLE(TABLE_CHILDREN, 8);

/* Successes must not crowd out failures, nor those signals, nor those a crash. */
static uint32_t max_records(enum child_event event, int code) {
    if (event == CHILD_EXITED) return (code ? 2 : 1) * RECORDS_PER_TIER;
    bool is_grave = event == CHILD_KILLED && (code == SIGKILL || signal_is_crash((uint32_t)code));
    return (is_grave ? 4 : 3) * RECORDS_PER_TIER;
}

static void add_record(enum child_event event, int pid, int code, uint64_t first_ns,
                       uint64_t last_ns) {
    uint32_t id = 0;
    struct child_record *record =
        table_count(&records) < max_records(event, code) ? table_append(&records, &id) : NULL;
    if (!record) return;
    record->code = (uint16_t)code;
    record->pid = pid;
    record->first_ns = first_ns;
    record->last_ns = last_ns;
    STORE_RELEASE(record->event, (uint16_t)event);
}

/* A SIGCHLD handler may have interrupted cairn. */
static void note(enum child_event event, int pid, int code) {
    int saved_errno = errno;
    if (cairn_enter() || cairn_enter_signal()) {
        uint64_t now = storage_time_ns();
        add_record(event, pid, code, now, now);
        cairn_leave();
    }
    errno = saved_errno;
}

void children_note_status(int pid, int status) {
    if (status == -1) return;
    if (WIFSIGNALED(status)) note(CHILD_KILLED, pid, WTERMSIG(status));
    if (WIFEXITED(status)) note(CHILD_EXITED, pid, WEXITSTATUS(status));
}

static void note_information(const siginfo_t *info, int options) {
    if (info->si_pid <= 0 || options & WNOWAIT) return;
    if (info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED)
        note(CHILD_KILLED, info->si_pid, info->si_status);
    if (info->si_code == CLD_EXITED) note(CHILD_EXITED, info->si_pid, info->si_status);
}

static bool can_stop_process(int number) {
    switch (number) {
    case SIGCHLD:
    case SIGCONT:
    case SIGSTOP:
    case SIGTSTP:
    case SIGTTIN:
    case SIGTTOU:
    case SIGURG:
    case SIGWINCH: return false;
    default: return number > 0 && number < NSIG && !signal_is_crash((uint32_t)number);
    }
}

void children_note_parent_death_signal(int number) {
    if (can_stop_process(number)) note(CHILD_TIED, (int)os_process_id(), number);
}

/* A signal is recorded before it is sent, since one to a group may end the sender too. Its records
 * are corrected once the call has returned, and until then are known by `bound_ns`. */
struct sending {
    int number; /* 0 if nothing was recorded */
    uint32_t first_id;
    uint64_t start_ns, bound_ns;
};

/* Some programs talk to each other in signals. A member's record also stands for the children that
 * it forked meanwhile, so it is not stretched over a pause. */
static bool renew_recent_signal(const struct sending *sending, enum child_event event, int pid) {
    uint32_t count = table_count(&records);
    for (uint32_t back = 1; back < count && back <= RECENT_RECORDS; back++) {
        struct child_record *record = table_at(&records, count - back);
        if (LOAD_ACQUIRE(record->event) != event || record->pid != pid ||
            record->code != sending->number)
            continue;
        if (event == CHILD_IN_SIGNALLED_GROUP &&
            LOAD_RELAXED(record->last_ns) + LONGEST_SENDING_NS < sending->start_ns)
            return false;
        STORE_RELAXED(record->last_ns, sending->bound_ns);
        return true;
    }
    return false;
}

/* A signal to a zombie succeeds, but is not what ended it. */
static void add_target(const struct sending *sending, enum child_event event, int pid) {
    if (renew_recent_signal(sending, event, pid)) return;
    bool is_visible = event == CHILD_IN_SIGNALLED_GROUP || (pid > 0 && others_are_visible());
    struct other_state state = is_visible ? other_state_of(pid) : (struct other_state){0};
    if (!state.has_ended)
        add_record(event, pid, sending->number, sending->start_ns, sending->bound_ns);
    else if (state.signal)
        add_record(CHILD_FOUND_KILLED, pid, state.signal, sending->start_ns, sending->start_ns);
}

static void add_member(void *sending, int pid) {
    add_target(sending, CHILD_IN_SIGNALLED_GROUP, pid);
}

static void add_targets(struct sending *sending, int pid) {
    long group = pid ? -(long)pid : SYSCALL(getpgid, 0);
    bool is_group = pid != ANY_PROCESS && group > 0;
    if (is_group && others_are_visible() && others_each_in_group((int)group, add_member, sending))
        return;
    add_target(sending, CHILD_SIGNALLED, pid ? pid : is_group ? (int)-group : ANY_PROCESS);
}

/* `pid` is as for kill. */
static struct sending begin_sending(int pid, int number) {
    struct sending sending = {0};
    if (!can_stop_process(number) || pid == (int)os_process_id()) return sending;
    int saved_errno = errno;
    if (cairn_enter() || cairn_enter_signal()) {
        uint64_t now = storage_time_ns();
        uint32_t count = table_count(&records);
        sending = (struct sending){number, count > RECENT_RECORDS ? count - RECENT_RECORDS : 1, now,
                                   now + LONGEST_SENDING_NS};
        add_targets(&sending, pid);
        cairn_leave();
    }
    errno = saved_errno;
    return sending;
}

static void correct_records(const struct sending *sending, bool was_sent) {
    uint64_t now = storage_time_ns();
    for (uint32_t id = sending->first_id; id < table_count(&records); id++) {
        struct child_record *record = table_at(&records, id);
        if (LOAD_RELAXED(record->last_ns) != sending->bound_ns || record->code != sending->number)
            continue;
        STORE_RELAXED(record->last_ns, now);
        if (!was_sent && record->first_ns == sending->start_ns) STORE_RELAXED(record->event, 0);
    }
}

/* Returns `result`, which is that of the call. */
static long end_sending(const struct sending *sending, long result) {
    int saved_errno = errno;
    if (sending->number && (cairn_enter() || cairn_enter_signal())) {
        correct_records(sending, result == 0);
        cairn_leave();
    }
    errno = saved_errno;
    return result;
}

NOINLINE static int pid_of_descriptor(int fd) {
    struct proc_field pid = {.name = "Pid:"};
    proc_read_fields(proc_path_of("/proc/self/fdinfo/", (uint64_t)fd, "").text, &pid, 1);
    return (int)pid.value;
}

static struct sending begin_sending_by_descriptor(int fd, int number, long flags) {
    int pid = fd >= 0 && can_stop_process(number) ? pid_of_descriptor(fd) : 0;
    return pid ? begin_sending(flags & PIDFD_TO_GROUP ? -pid : pid, number) : (struct sending){0};
}

bool children_is_concerned(const struct system_call *call) {
    long number = call->number;
    return number == SYS_kill || number == SYS_tgkill || number == SYS_rt_sigqueueinfo ||
           number == PIDFD_SEND_SIGNAL || number == SYS_wait4 || number == SYS_waitid;
}

long children_make(long (*next)(long number, ...), struct system_call *call) {
    long number = call->number;
    long *words = call->arguments;
    int status = 0;
    siginfo_t info;
    struct sending sending = {0};
    if (number == SYS_kill || (number == SYS_rt_sigqueueinfo && (int)words[0] > 0))
        sending = begin_sending((int)words[0], (int)words[1]);
    if (number == SYS_tgkill && (int)words[0] > 0)
        sending = begin_sending((int)words[0], (int)words[2]);
    if (number == PIDFD_SEND_SIGNAL)
        sending = begin_sending_by_descriptor((int)words[0], (int)words[1], words[3]);
    if (number == SYS_wait4 && !words[1]) words[1] = (long)&status;
    if (number == SYS_waitid && !words[2]) words[2] = (long)&info;
    long result = next(number, words[0], words[1], words[2], words[3], words[4], words[5]);
    if (number == SYS_wait4 && result > 0) children_note_status((int)result, *(int *)words[1]);
    if (number == SYS_waitid && !result) note_information((siginfo_t *)words[2], (int)words[3]);
    return end_sending(&sending, result);
}

EXPORTED int kill(pid_t pid, int number) {
    struct sending sending = begin_sending(pid, number);
    return (int)end_sending(&sending, OS_NEXT(kill)(pid, number));
}

EXPORTED int killpg(pid_t group, int number) {
    struct sending sending = group >= 0 ? begin_sending(-group, number) : (struct sending){0};
    return (int)end_sending(&sending, OS_NEXT(killpg)(group, number));
}

EXPORTED int sigqueue(pid_t pid, int number, const union sigval value) {
    struct sending sending = pid > 0 ? begin_sending(pid, number) : (struct sending){0};
    return (int)end_sending(&sending, OS_NEXT(sigqueue)(pid, number, value));
}

/* Before glibc 2.36 only a program that probes finds it, and it works there too. */
EXPORTED int pidfd_send_signal(int fd, int number, siginfo_t *info, unsigned flags);
int pidfd_send_signal(int fd, int number, siginfo_t *info, unsigned flags) {
    struct sending sending = begin_sending_by_descriptor(fd, number, flags);
    if (OS_NEXT(pidfd_send_signal))
        return (int)end_sending(&sending, OS_NEXT(pidfd_send_signal)(fd, number, info, flags));
    long result = system_call_make_unchecked(
        &(struct system_call){PIDFD_SEND_SIGNAL, {fd, number, (long)info, flags}});
    return (int)end_sending(&sending, syscall_result_for_libc(result));
}

#define REAPING_CALLS(X) X(wait) X(waitpid) X(wait3) X(wait4) X(waitid) X(pclose)
#define AS_POINTER(name) static void *next_##name;
REAPING_CALLS(AS_POINTER)

static void *find_next(void **next, const char *name) {
    void *found = LOAD_RELAXED(*next);
    if (!found) STORE_RELAXED(*next, found = os_next_function(name));
    return found;
}
#define NEXT(name) ((__typeof__(&(name)))find_next(&next_##name, #name))

void children_follow_rebinding(void) {
#define FORGET(name) STORE_RELAXED(next_##name, NULL);
    REAPING_CALLS(FORGET)
}

static pid_t note_reaped(pid_t pid, const int *status) {
    if (pid > 0) children_note_status(pid, *status);
    return pid;
}

EXPORTED pid_t wait(int *status) {
    int own = 0;
    if (!status) status = &own;
    return note_reaped(NEXT(wait)(status), status);
}

EXPORTED pid_t waitpid(pid_t pid, int *status, int options) {
    int own = 0;
    if (!status) status = &own;
    return note_reaped(NEXT(waitpid)(pid, status, options), status);
}

EXPORTED pid_t wait3(int *status, int options, struct rusage *usage) {
    int own = 0;
    if (!status) status = &own;
    return note_reaped(NEXT(wait3)(status, options, usage), status);
}

EXPORTED pid_t wait4(pid_t pid, int *status, int options, struct rusage *usage) {
    int own = 0;
    if (!status) status = &own;
    return note_reaped(NEXT(wait4)(pid, status, options, usage), status);
}

EXPORTED int waitid(idtype_t type, id_t id, siginfo_t *info, int options) {
    siginfo_t own;
    if (!info) info = &own;
    int result = NEXT(waitid)(type, id, info, options);
    if (result == 0) note_information(info, options);
    return result;
}

EXPORTED int pclose(FILE *stream) {
    int status = NEXT(pclose)(stream);
    children_note_status(0, status);
    return status;
}
