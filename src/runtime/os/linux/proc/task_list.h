/* task_list.h: the process's threads, as the kernel knows them.
 * Context: any, and the helper that stops them. No thread-local variable is written. */
#pragma once
#include "runtime/util/compiler.h"

struct task_list {
    long fd; /* of /proc/self/task; negative if that cannot be opened, as after chroot */
    uint32_t process, caller;
};

struct task_list task_list_open(void);
void task_list_close(const struct task_list *list);
/* Visits each thread but the one that opened the list. False if they cannot all be listed, or once
 * `visit` returns false. */
bool task_list_each(const struct task_list *list, bool (*visit)(void *context, uint32_t id),
                    void *context);
/* False if it will never run the program's code: it has ended, or is one of io_uring's workers. */
bool task_can_run(const struct task_list *list, uint32_t id);
