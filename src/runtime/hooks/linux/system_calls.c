/* The calls by which a program restricts itself, or ends behind libc's back. libc has no function
 * for seccomp, so programs and libseccomp use syscall(). */
#include "runtime/hooks/linux/system_calls.h"

#include <stdarg.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "cairn/source.h"
#include "runtime/core/process.h"
#include "runtime/core/thread_names.h"
#include "runtime/hooks/linux/children/children.h"
#include "runtime/hooks/linux/children/forks.h"
#include "runtime/hooks/linux/lifecycle.h"
#include "runtime/os/linux/proc/kept_files.h"
#include "runtime/os/stop_the_world.h"
#include "runtime/sources/leaks/leaks.h"

static __typeof__(syscall) *next_syscall;

static __typeof__(syscall) *find_syscall(void) {
    if (!LOAD_RELAXED(next_syscall))
        STORE_RELAXED(next_syscall, (__typeof__(syscall) *)os_next_function("syscall"));
    return LOAD_RELAXED(next_syscall);
}

static __typeof__(prctl) *next_prctl(void) { return OS_NEXT(prctl); }

void system_calls_find_originals(void) {
    next_prctl();
    find_syscall();
}

void system_calls_wrap(__typeof__(syscall) *wrapper, __typeof__(syscall) **wrapped) {
    if (find_syscall() == wrapper) return;
    *wrapped = find_syscall();
    STORE_RELEASE(next_syscall, wrapper);
}

/* A forked child must also start its profile while it can still name the file. */
static bool before_change_of_root(void) {
    if (!cairn_enter()) return false;
    bool will_scan = process_owns_profile() && leaks_will_scan_at_exit();
    if (will_scan) kept_files_open();
    cairn_leave();
    return will_scan;
}

EXPORTED int chroot(const char *path) {
    bool has_kept = before_change_of_root();
    int result = OS_NEXT(chroot)(path);
    if (has_kept) kept_files_close_if_needless();
    return result;
}

NOINLINE static long change_root(const struct system_call *call) {
    bool has_kept = before_change_of_root();
    long result = find_syscall()(call->number, call->arguments[0], call->arguments[1]);
    if (has_kept) kept_files_close_if_needless();
    return result;
}

static bool ends_process(long number) {
    if (number != SYS_exit || !process_owns_profile()) return number == SYS_exit_group;
    struct os_thread_count count = os_count_threads();
    return count.threads == 1 && count.confinement != OS_SANDBOXED;
}

/* It must stay variadic. With seven parameters, the compiler may write to the last one's place on
 * the stack, where a caller that passed fewer keeps something else. */
EXPORTED long syscall(long number, ...) {
    struct system_call call = {.number = number};
    long *words = call.arguments;
    va_list rest;
    va_start(rest, number);
    for (size_t i = 0; i < COUNT_OF(call.arguments); i++) words[i] = va_arg(rest, long);
    va_end(rest);
    if (number == SYS_mlockall) return lock_all_but_cairn((int)words[0]);
    if (is_filter_installation(&call)) return install_filter(&call);
    if (number == SYS_chroot || number == SYS_pivot_root) return change_root(&call);
    if (ends_process(number)) lifecycle_end((int)words[0], 0);
    __typeof__(syscall) *next = find_syscall();
    if (forks_is_fork(&call)) return forks_make(next, &call);
    if (children_is_concerned(&call)) return children_make(next, &call);
    return next(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

EXPORTED int prctl(int option, ...) {
    struct system_call call = {SYS_prctl, {option}};
    long *words = call.arguments;
    va_list rest;
    va_start(rest, option);
    for (size_t i = 1; i <= 4; i++) words[i] = va_arg(rest, long);
    va_end(rest);
    if (is_filter_installation(&call)) return (int)install_filter(&call);
    int result = next_prctl()(option, words[1], words[2], words[3], words[4]);
    if (option == PR_SET_PDEATHSIG && result == 0) children_note_parent_death_signal((int)words[1]);
    if (option == PR_SET_NAME && result == 0)
        thread_was_named(os_thread_handle(), (const char *)words[1]);
    return result;
}
