#include "runtime/core/thread_names.h"

#include "runtime/base/lock.h"
#include "runtime/core/process.h"
#include "runtime/core/threads.h"
#include "runtime/profile/log.h"
#include "runtime/util/text.h"

struct naming {
    uintptr_t handle;
    const char *name;
};

static bool has_own_name(const struct thread *thread) {
    return thread->id && thread->record && thread->record->tid == thread->id && !thread->is_spare;
}

static void rename_thread(struct thread *thread, const char *name) {
    char *kept = thread->record->name;
    char cut[OS_THREAD_NAME_SIZE] = {0};
    memcpy(cut, name, strnlen(name, sizeof cut - 1));
    if (thread->record->flags & THREAD_SELF_NAMED || strcmp(kept, cut) == 0) return;
    memcpy(kept, cut, sizeof cut);
    log_debug(DEBUG_THREAD, "%u is named %s", (uint64_t)thread->id, cut);
}

/* A thread that has not begun yet reads its name, under this lock, when it does. */
static void find_and_rename(void *argument) {
    const struct naming *naming = argument;
    for (struct thread *thread = threads_first(); thread; thread = thread->next)
        if (has_own_name(thread) && thread->handle == naming->handle &&
            !os_thread_is_gone(thread->id))
            rename_thread(thread, naming->name);
}

void thread_was_named(uintptr_t handle, const char *name) {
    char copy[OS_THREAD_NAME_SIZE] = {0};
    memcpy(copy, name, strnlen(name, sizeof copy - 1));
    if (process_owns_profile()) run_locked(find_and_rename, &(struct naming){handle, copy});
}

static void refresh(void *unused) {
    (void)unused;
    for (struct thread *thread = threads_first(); thread; thread = thread->next) {
        char name[OS_THREAD_NAME_SIZE];
        if (has_own_name(thread) && os_name_of_thread(thread->id, name))
            rename_thread(thread, name);
    }
}

void thread_names_refresh(void) { run_locked(refresh, NULL); }
