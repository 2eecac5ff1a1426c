#include "runtime/os/linux/proc/other_processes.h"

#include <sys/wait.h>

#include "runtime/os/linux/proc/proc.h"
#include "runtime/os/linux/syscall.h"
#include "runtime/os/os.h"
#include "runtime/util/text.h"

enum { STAT_SIZE = 640 };
/* PF_EXITING and PF_SIGNALED, in the kernel's sched.h. */
enum { IS_EXITING = 0x4, IS_KILLED = 0x400 };

bool others_are_visible(void) {
    char stat[32];
    proc_read("/proc/self/stat", stat, sizeof stat);
    const char *digits = stat;
    return text_read_number(&digits, 10) == os_process_id();
}

struct other_state other_state_of(int pid) {
    char stat[STAT_SIZE];
    proc_read(proc_path_of("/proc/", (uint64_t)pid, "/stat").text, stat, sizeof stat);
    uint64_t flags = stat_number(stat, STAT_FLAGS);
    /* The flags are the main thread's, which may exit while the others run on. */
    if (!(flags & IS_KILLED) && (!(flags & IS_EXITING) || stat_number(stat, STAT_THREADS) > 1))
        return (struct other_state){0};
    int status = text_ends_with(stat, "\n") ? (int)stat_number(stat, STAT_EXIT) : 0;
    return (struct other_state){true, WIFSIGNALED(status) ? WTERMSIG(status) : 0};
}

bool others_each_in_group(int group, void (*visit)(void *context, int pid), void *context) {
    if (!SYSCALL_IS_ALLOWED(getpgid, group)) return false;
    long fd = open_to_read("/proc");
    if (fd < 0) return false;
    char buffer[512] __attribute__((aligned(8))) = {0};
    struct proc_listing listing = {.fd = fd, .buffer = buffer, .capacity = sizeof buffer};
    /* A new child may be just about to make the group. */
    for (int pid; (pid = (int)proc_next_id(&listing));)
        if (pid == group || SYSCALL(getpgid, pid) == group) visit(context, pid);
    SYSCALL(close, fd);
    return listing.size == 0;
}
