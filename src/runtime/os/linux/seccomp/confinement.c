/* What a filter forbids cannot be asked, so one that cairn did not see installed is judged by who
 * else has it. */

#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "format/uncommon_calls.h"
#include "runtime/os/linux/linux.h"
#include "runtime/os/linux/proc/proc.h"
#include "runtime/os/linux/seccomp/seccomp.h"
#include "runtime/os/stop_the_world.h"
#include "runtime/util/text.h"

struct status {
    uint64_t threads, parent, filters;
};

static struct status read_status(const char *path) {
    enum { THREADS, PARENT, MODE, FILTERS };
    struct proc_field fields[] = {[THREADS] = {.name = "Threads:"},
                                  [PARENT] = {.name = "PPid:"},
                                  [MODE] = {.name = "Seccomp:"},
                                  [FILTERS] = {.name = "Seccomp_filters:"}};
    proc_read_fields(path, fields, COUNT_OF(fields));
    /* Before Linux 5.9 there is only the mode. */
    uint64_t filters =
        fields[FILTERS].first_letter ? fields[FILTERS].value : fields[MODE].value != 0;
    return (struct status){fields[THREADS].value, fields[PARENT].value, filters};
}

/* Of process 1 and the parent, for when /proc is out of reach. */
static struct { uint64_t process, filters; } remembered[2];

static uint64_t filters_of(uint64_t process) {
    struct status status = read_status(proc_path_of("/proc/", process, "/status").text);
    for (size_t i = 0; !status.threads && i < COUNT_OF(remembered); i++)
        if (remembered[i].process == process) return remembered[i].filters;
    return status.filters;
}

void confinement_remember_others(void) {
    const uint64_t processes[] = {1, os_parent_id()};
    for (size_t i = 0; i < COUNT_OF(remembered); i++) {
        remembered[i].filters = filters_of(processes[i]);
        remembered[i].process = processes[i];
    }
}

static struct os_thread_count judge_unseen_filters(void) {
    struct status own = read_status("/proc/thread-self/status");
    struct os_thread_count count = {.threads = (uint32_t)own.threads};
    uint64_t unseen = own.filters - smaller(own.filters, seccomp_filter_count());
    if (unseen && unseen > filters_of(1))
        count.confinement =
            own.parent > 1 && unseen > filters_of(own.parent) ? OS_SANDBOXED : OS_CONFINED;
    return count;
}

static uint64_t find_safe_calls(void) {
    struct os_thread_count count = judge_unseen_filters();
    if (count.confinement == OS_SANDBOXED) return 0;
    const char *digits = environment_value(os_environment(), SETTING_SAFE_CALLS);
    if (digits) return text_read_number(&digits, 10);
    return count.confinement == OS_CONFINED ? 0 : UINT64_MAX;
}

bool confinement_forbids(long number) {
    static const long uncommon[] = UNCOMMON_CALLS;
    static const uint64_t known = (uint64_t)1 << COUNT_OF(uncommon);
    static uint64_t safe;
    for (size_t i = 0; i < COUNT_OF(uncommon); i++) {
        if (number != uncommon[i]) continue;
        if (!LOAD_RELAXED(safe)) STORE_RELAXED(safe, find_safe_calls() | known);
        return !(LOAD_RELAXED(safe) >> i & 1);
    }
    return false;
}

/* A scan that took readable memory for unreadable, or missed a mapping, would invent leaks. */
static bool can_scan(void) {
    return SYSCALL_IS_ALLOWED(openat, AT_FDCWD, "", O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY) &&
           SYSCALL_IS_ALLOWED(read, 3) && SYSCALL_IS_ALLOWED(pread64, 3) && memory_can_probe();
}

/* libc makes the helper's clone and exit, and stopped threads may be made to sleep, so those calls
 * get no other check. */
static bool can_stop_threads(void) {
    enum { HELPER = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_UNTRACED | CLONE_CHILD_CLEARTID };
    static const long others[] = {SYS_exit,   SYS_getpid, SYS_getppid,        SYS_gettid,
                                  SYS_tgkill, SYS_kill,   SYS_lseek,          SYS_getdents64,
                                  SYS_wait4,  SYS_ppoll,  SYS_restart_syscall};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (!seccomp_allows_in_all_threads(&(struct system_call){.number = others[i]}))
            return false;
    return SYSCALL_IS_ALLOWED(clone, HELPER) && SYSCALL_IS_ALLOWED(ptrace, PTRACE_SEIZE) &&
           SYSCALL_IS_ALLOWED(ptrace, PTRACE_DETACH) && SYSCALL_IS_ALLOWED(futex, 0, FUTEX_WAIT) &&
           SYSCALL_IS_ALLOWED(futex, 0, FUTEX_WAKE) &&
           SYSCALL_IS_ALLOWED(prctl, PR_SET_PDEATHSIG, SIGKILL);
}

struct os_thread_count os_count_threads(void) {
    if (!can_scan()) return (struct os_thread_count){1, OS_SANDBOXED};
    struct os_thread_count count = judge_unseen_filters();
    if (count.confinement == OS_UNCONFINED && !can_stop_threads()) count.confinement = OS_CONFINED;
    return count;
}
