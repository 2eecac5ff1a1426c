#include "runtime/os/linux/proc/task_list.h"

#include <unistd.h>

#include "runtime/os/linux/proc/proc.h"
#include "runtime/os/linux/syscall.h"
#include "runtime/os/os.h"

/* PID_MAX_LIMIT and PF_IO_WORKER, in the kernel's threads.h and sched.h. */
enum { ID_LIMIT = 4 << 20, IS_IO_WORKER = 0x10 };
enum { IDS_BETWEEN_COUNTS = 4096 };

struct task_list task_list_open(void) {
    return (struct task_list){open_to_read("/proc/self/task"), os_process_id(), os_thread_id()};
}

void task_list_close(const struct task_list *list) {
    if (list->fd >= 0) SYSCALL(close, list->fd);
}

static bool exists(const struct task_list *list, uint32_t id) {
    return SYSCALL(tgkill, list->process, id, 0) != -ESRCH;
}

static struct proc_field own_status(const char *name) {
    struct proc_field field = {.name = name};
    proc_read_fields("/proc/self/status", &field, 1);
    return field;
}

/* Ids are given out in rising order, so the threads' are mostly just above the process's. */
static bool each_by_counting(const struct task_list *list, bool (*visit)(void *, uint32_t),
                             void *context) {
    uint64_t threads = own_status("Threads:").value;
    for (uint32_t step = 0, found = 0; threads && step < ID_LIMIT; step++) {
        uint32_t id = (list->process + step) % ID_LIMIT;
        if (id && exists(list, id)) {
            if (id != list->caller && !visit(context, id)) return false;
            found++;
        }
        if (found >= threads || step % IDS_BETWEEN_COUNTS == 0)
            threads = own_status("Threads:").value;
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
    struct proc_listing listing = {.fd = list->fd, .buffer = buffer, .capacity = sizeof buffer};
    for (uint32_t id; (id = proc_next_id(&listing));) {
        saw_caller |= id == list->caller;
        if (id != list->caller && exists(list, id) && !visit(context, id)) return false;
    }
    return saw_caller;
}

bool task_can_run(const struct task_list *list, uint32_t id) {
    if (list->fd < 0)
        return id == list->process ? own_status("State:").first_letter != 'Z' : exists(list, id);
    char stat[192];
    long size = proc_read_at(list->fd, proc_path_of("", id, "/stat").text, stat, sizeof stat);
    if (size <= 0) return size < 0 && size != -ENOENT && size != -ESRCH;
    char state = *stat_text(stat, STAT_STATE);
    return state != 'Z' && state != 'X' && !(stat_number(stat, STAT_FLAGS) & IS_IO_WORKER);
}
