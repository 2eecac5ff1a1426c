#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "runtime/os/linux/libc.h"
#include "runtime/os/linux/linux.h"
#include "runtime/os/linux/proc/proc.h"
#include "runtime/os/linux/syscall.h"
#include "runtime/util/text.h"

/* Straight from the vDSO: libc's function may be replaced by one that fakes the time. */
static int (*read_clock)(clockid_t clock, struct timespec *out);

static uint64_t loaded_unix_ns, coarse_since_ns;
static uint32_t *remembered_id; /* 0 again in a forked child */

static void clock_start(void) {
    os_module vdso = os_module_at(getauxval(AT_SYSINFO_EHDR));
    if (vdso) read_clock = os_module_function(vdso, ARCH_VDSO_CLOCK);
    if (!SYSCALL_IS_ALLOWED(clock_gettime, CLOCK_MONOTONIC)) coarse_since_ns = 1;
    loaded_unix_ns = os_runtime_came_late() ? 0 : os_unix_ns();
}

uint64_t runtime_loaded_unix_ns(void) { return loaded_unix_ns; }

void os_start(os_allocator *allocate) {
    (void)allocate;
    int saved_errno = errno; /* getauxval sets it for an absent entry */
    memory_start();
    loader_start();
    clock_start();
    stack_start();
    if (!SYSCALL_IS_ALLOWED(getpid, 0)) process_remember_id();
    errno = saved_errno;
}

static uint64_t clock_ns(clockid_t clock) {
    struct timespec now = {0};
    if (!read_clock || read_clock(clock, &now) != 0) SYSCALL(clock_gettime, clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* The vDSO may fall back on the system call, and reads a counter that strict seccomp mode forbids.
 * For a coarse clock it does neither. */
void clock_become_coarse(void) { STORE_RELAXED(coarse_since_ns, os_monotonic_ns()); }

/* The coarse clock is behind by up to a tick, and time must not go back. */
uint64_t os_monotonic_ns(void) {
    uint64_t since_ns = LOAD_RELAXED(coarse_since_ns);
    return since_ns ? larger(since_ns, clock_ns(CLOCK_MONOTONIC_COARSE))
                    : clock_ns(CLOCK_MONOTONIC);
}

uint64_t os_unix_ns(void) {
    return clock_ns(LOAD_RELAXED(coarse_since_ns) ? CLOCK_REALTIME_COARSE : CLOCK_REALTIME);
}

void process_remember_id(void) {
    uint32_t *id = remembered_id ? remembered_id : os_map(sizeof *id);
    if (!id) return;
    SYSCALL(madvise, id, sizeof *id, MADV_WIPEONFORK);
    *id = os_process_id();
    STORE_RELEASE(remembered_id, id);
}

uint32_t os_process_id(void) {
    long id = SYSCALL(getpid, 0);
    if (id > 0) return (uint32_t)id;
    uint32_t *known = LOAD_ACQUIRE(remembered_id);
    /* A new process has one thread, whose id is the process's. */
    if (known && !*known) *known = os_thread_id();
    return known ? *known : os_thread_id();
}

uint32_t os_parent_id(void) {
    long id = SYSCALL(getppid, 0);
    return id > 0 ? (uint32_t)id : 0;
}

bool os_sees_children_end(void) { return !os_runtime_came_late(); }

void os_host_name(char *out, size_t size) {
    struct utsname names = {0};
    SYSCALL(uname, &names);
    struct text text = text_in(out, size);
    text_add(&text, names.nodename);
}

void os_executable_path(char *out, size_t size) {
    long length = SYSCALL(readlinkat, AT_FDCWD, "/proc/thread-self/exe", out, size - 1);
    out[length > 0 ? length : 0] = '\0';
}

void os_working_directory(char *out, size_t size) {
    if (SYSCALL(getcwd, out, size) < 0) out[0] = '\0';
}

char *const *os_arguments(void) { return (char *const *)libc_initial_stack() + 1; }

char *const *os_environment(void) {
    if (environ) return environ;
    /* The program's first allocation can come before libc has set the variable. */
    char *const *end_of_arguments = os_arguments() + *(const int *)libc_initial_stack();
    return end_of_arguments + 1;
}

const char *environment_value(char *const *environment, const char *name) {
    const char *value = NULL;
    for (; environment && *environment; environment++)
        if (text_value_of(*environment, name)) value = text_value_of(*environment, name);
    return value;
}

/* Not getrusage, whose figure includes the images that the process had before an exec. */
uint64_t os_resident_peak(void) {
    struct proc_field peak = {.name = "VmHWM:"};
    proc_read_fields("/proc/thread-self/status", &peak, 1);
    return peak.value * 1024;
}

bool os_path_is_absolute(const char *path) { return path[0] == '/'; }
