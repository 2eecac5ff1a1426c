/* Forks that run no fork handlers. The kernel reveals them by wiping a page, unless it is old or an
 * emulator. The C library's ways of making one are hooked as well: a child may be about to return
 * from a signal handler into cairn, or may need random numbers of its own. */
#include "runtime/hooks/linux/children/forks.h"

#include <sched.h>
#include <unistd.h>

#include "runtime/core/process.h"
#include "runtime/core/random.h"
#include "runtime/hooks/linux/rebind.h"
#include "runtime/hooks/linux/startup.h"
#include "runtime/os/linux/linux.h"
#include "runtime/os/linux/syscall.h"

static __typeof__(clone) *next_clone;

static void enter_child(void) {
    memory_wipe_in_child();
    process_after_bare_fork();
}

/* The fork that a signal handler may call. Before glibc 2.34, only a probe finds it. */
EXPORTED pid_t _Fork(void); // NOLINT: glibc 2.34
pid_t _Fork(void) {
    if (!OS_NEXT(_Fork)) return fork();
    random_before_fork();
    pid_t child = OS_NEXT(_Fork)();
    if (child == 0) enter_child();
    return child;
}

struct child_start {
    int (*routine)(void *argument);
    void *argument;
};

/* The child has a copy of its parent's stack, with this on it. */
static int start_child(void *argument) {
    const struct child_start *start = argument;
    enter_child();
    return start->routine(start->argument);
}

static int hook_clone(int (*routine)(void *), void *stack, int flags, void *argument,
                      pid_t *parent_id, void *tls, pid_t *child_id) {
    if (flags & CLONE_VM || !routine)
        return next_clone(routine, stack, flags, argument, parent_id, tls, child_id);
    random_before_fork();
    return next_clone(start_child, stack, flags, &(struct child_start){routine, argument},
                      parent_id, tls, child_id);
}

/* A child that is given a stack of its own does not come back through the hook. */
bool forks_is_fork(const struct system_call *call) {
    enum { CLONE3 = 435, CLONE3_STACK = 5 }; /* the same on every architecture */
    const long *words = call->arguments;
    if (arch_is_fork_call(call->number)) return true;
    if (call->number == SYS_clone) return !(words[0] & CLONE_VM) && !words[1];
    if (call->number != CLONE3) return false;
    const uint64_t *fields = (const uint64_t *)words[0];
    return os_can_read((uintptr_t)fields) && os_can_read((uintptr_t)&fields[CLONE3_STACK]) &&
           !(fields[0] & CLONE_VM) && !fields[CLONE3_STACK];
}

long forks_make(long (*next)(long number, ...), const struct system_call *call) {
    const long *words = call->arguments;
    random_before_fork();
    long result = next(call->number, words[0], words[1], words[2], words[3], words[4], words[5]);
    if (result == 0) enter_child();
    return result;
}

void forks_watch(void) {
    static const struct os_rebinding rebinding = {"clone", (void *)hook_clone,
                                                  (void **)&next_clone};
    if (!memory_is_wiped_by_kernel() || random_is_started()) rebind_libc(&rebinding, 1);
}
