#include "runtime/os/linux/proc/other_processes.h"

#include <dirent.h>
#include <sys/wait.h>

#include "runtime/os/linux/linux.h"
#include "runtime/os/linux/syscall.h"
#include "runtime/util/text.h"

/* The fields of /proc/PID/stat, numbered as in proc(5). */
enum { NAME_FIELD = 2, FLAGS_FIELD = 9, THREADS_FIELD = 20, STATUS_FIELD = 52, STAT_SIZE = 640 };
/* PF_EXITING and PF_SIGNALED, in the kernel's sched.h. */
enum { IS_EXITING = 0x4, IS_KILLED = 0x400 };

/* `pid` is 0 for this process. The text is empty after a failure. */
static void read_stat(int pid, char *buffer, size_t size) {
    struct text path = text_in(buffer, size);
    text_add(&path, pid ? "/proc/" : "/proc/self");
    if (pid) text_add_number(&path, (uint64_t)pid);
    text_add(&path, "/stat");
    long fd = open_to_read(buffer);
    long length = fd < 0 ? 0 : SYSCALL(read, fd, buffer, size - 1);
    if (fd >= 0) SYSCALL(close, fd);
    buffer[length > 0 ? length : 0] = '\0';
}

/* 0 if the text lacks it. */
static uint64_t field_of(const char *stat, int field) {
    const char *at = strrchr(stat, ')');
    for (int i = NAME_FIELD; at && i < field; i++) at = strchr(at + 1, ' ');
    return at++ ? text_read_number(&at, 10) : 0;
}

bool others_are_visible(void) {
    char stat[32];
    read_stat(0, stat, sizeof stat);
    const char *digits = stat;
    return text_read_number(&digits, 10) == os_process_id();
}

struct other_state other_state_of(int pid) {
    char stat[STAT_SIZE];
    read_stat(pid, stat, sizeof stat);
    uint64_t flags = field_of(stat, FLAGS_FIELD);
    /* The flags are the main thread's, which may exit while the others run on. */
    if (!(flags & IS_KILLED) && (!(flags & IS_EXITING) || field_of(stat, THREADS_FIELD) > 1))
        return (struct other_state){0};
    int status = text_ends_with(stat, "\n") ? (int)field_of(stat, STATUS_FIELD) : 0;
    return (struct other_state){true, WIFSIGNALED(status) ? WTERMSIG(status) : 0};
}

bool others_each_in_group(int group, void (*visit)(void *context, int pid), void *context) {
    if (!SYSCALL_IS_ALLOWED(getpgid, group)) return false;
    long fd = open_to_read("/proc");
    if (fd < 0) return false;
    char buffer[512] __attribute__((aligned(8))) = {0};
    long size;
    while ((size = SYSCALL(getdents64, fd, buffer, sizeof buffer)) > 0) {
        for (const struct dirent64 *entry = (const void *)buffer;
             (const char *)entry < buffer + size;
             entry = (const void *)((const char *)entry + entry->d_reclen)) {
            const char *digits = entry->d_name;
            int pid = (int)text_read_number(&digits, 10);
            /* A new child may be just about to make the group. */
            if (pid && (pid == group || SYSCALL(getpgid, pid) == group)) visit(context, pid);
        }
    }
    SYSCALL(close, fd);
    return size == 0;
}
