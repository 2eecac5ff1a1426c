#include "runtime/os/linux/proc/task_list.h"

#include <dirent.h>
#include <unistd.h>

#include "runtime/os/linux/linux.h"
#include "runtime/os/linux/syscall.h"
#include "runtime/util/text.h"

/* PID_MAX_LIMIT and PF_IO_WORKER, in the kernel's threads.h and sched.h. */
enum { ID_LIMIT = 4 << 20, IS_IO_WORKER = 0x10 };
enum { IDS_BETWEEN_COUNTS = 4096, FIELDS_FROM_STATE_TO_FLAGS = 6 };

struct task_list task_list_open(void) {
    return (struct task_list){open_to_read("/proc/self/task"), os_process_id(), os_thread_id()};
}

void task_list_close(const struct task_list *list) {
    if (list->fd >= 0) SYSCALL(close, list->fd);
}

static bool exists(const struct task_list *list, uint32_t id) {
    return SYSCALL(tgkill, list->process, id, 0) != -ESRCH;
}

struct summary {
    uint64_t threads;
    bool first_has_ended;
};

static bool read_summary_line(void *context, char *line) {
    struct summary *summary = context;
    const char *digits = text_after(line, "Threads:\t");
    summary->first_has_ended |= text_after(line, "State:\tZ") != NULL;
    if (digits) summary->threads = text_read_number(&digits, 10);
    return !digits;
}

static struct summary read_summary(void) {
    char buffer[256];
    struct summary summary = {0};
    proc_each_line("/proc/self/status", buffer, sizeof buffer, read_summary_line, &summary);
    return summary;
}

/* Ids are given out in rising order, so the threads' are mostly just above the process's. */
static bool each_by_counting(const struct task_list *list, bool (*visit)(void *, uint32_t),
                             void *context) {
    uint64_t threads = read_summary().threads;
    for (uint32_t step = 0, found = 0; threads && step < ID_LIMIT; step++) {
        uint32_t id = (list->process + step) % ID_LIMIT;
        if (id && exists(list, id)) {
            if (id != list->caller && !visit(context, id)) return false;
            found++;
        }
        if (found >= threads || step % IDS_BETWEEN_COUNTS == 0) threads = read_summary().threads;
        if (threads && found >= threads) return true;
    }
    return false;
}

bool task_list_each(const struct task_list *list, bool (*visit)(void *context, uint32_t id),
                    void *context) {
    if (list->fd < 0) return each_by_counting(list, visit, context);
    char buffer[4096] __attribute__((aligned(8))) = {0};
    bool saw_caller = false; /* if not, /proc belongs to another namespace */
    SYSCALL(lseek, list->fd, 0, SEEK_SET);
    for (long size; (size = SYSCALL(getdents64, list->fd, buffer, sizeof buffer)) > 0;) {
        for (const struct dirent64 *entry = (const void *)buffer;
             (const char *)entry < buffer + size;
             entry = (const void *)((const char *)entry + entry->d_reclen)) {
            const char *digits = entry->d_name;
            uint32_t id = (uint32_t)text_read_number(&digits, 10);
            saw_caller |= id == list->caller;
            if (id && id != list->caller && exists(list, id) && !visit(context, id)) return false;
        }
    }
    return saw_caller;
}

bool task_can_run(const struct task_list *list, uint32_t id) {
    if (list->fd < 0)
        return id == list->process ? !read_summary().first_has_ended : exists(list, id);
    char buffer[192];
    struct text path = text_in(buffer, sizeof buffer);
    text_add_number(&path, id);
    text_add(&path, "/stat");
    long fd = SYSCALL(openat, list->fd, buffer, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return fd != -ENOENT && fd != -ESRCH;
    long size = SYSCALL(read, fd, buffer, sizeof buffer - 1);
    SYSCALL(close, fd);
    if (size <= 0) return false;
    buffer[size] = '\0';
    const char *field = strrchr(buffer, ')');
    if (!field) return true;
    if (text_after(field, ") Z") || text_after(field, ") X")) return false;
    for (int i = 0; field && i <= FIELDS_FROM_STATE_TO_FLAGS; i++) field = strchr(field + 1, ' ');
    if (!field++) return true;
    return !(text_read_number(&field, 10) & IS_IO_WORKER);
}
