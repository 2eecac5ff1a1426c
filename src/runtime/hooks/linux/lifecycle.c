/* How the runtime learns that the process starts, forks and exits. */
#include "runtime/hooks/linux/lifecycle.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "cairn/source.h"
#include "runtime/core/process.h"
#include "runtime/core/registry.h"
#include "runtime/core/snapshot.h"
#include "runtime/hooks/linux/startup.h"
#include "runtime/os/linux/libc.h"
#include "runtime/os/linux/linux.h"
#include "runtime/sources/leaks/leaks.h"
#include "runtime/sources/resident/resident.h"
#include "runtime/unwind/modules.h"

__thread const struct exit_state *exit_state;

void lifecycle_end(int status, unsigned library_frames) {
    resident_start_large_child();
    process_exit(status);
    leaks_scan_at_exit(library_frames);
    snapshot_move_home();
}

void lifecycle_end_as_noted(void) {
    resident_start_large_child();
    process_exit(exit_state ? exit_state->status : 0);
    leaks_scan_at_exit_from(exit_state ? &exit_state->registers : NULL);
    snapshot_move_home();
}

void lifecycle_watch_exit(void) {
    static bool watching;
    if (__atomic_exchange_n(&watching, true, __ATOMIC_ACQ_REL)) return;
    libc_watch_exit();
    (void)at_quick_exit(lifecycle_end_as_noted);
}

EXPORTED void quick_exit(int status) {
    NOTE_EXIT(status);
    OS_NEXT(quick_exit)(status);
    __builtin_unreachable();
}

EXPORTED void _exit(int status) {
    lifecycle_end(status, 0);
    OS_NEXT(_exit)(status);
    __builtin_unreachable();
}

EXPORTED void _Exit(int status) { _exit(status); }

__attribute__((constructor)) static void start_with_libc(void) {
    int saved_errno = errno;
    if (loader_notice_late_arrival()) {
        process_await_attach();
        lifecycle_watch_exit();
        pthread_atfork(NULL, NULL, process_after_fork);
    } else if (cairn_enter()) {
        lifecycle_watch_exit();
        pthread_atfork(process_before_fork, process_after_fork_in_parent, process_after_fork);
        forks_watch();
        exec_watch();
        go_watch_exit();
        /* By its first allocation, the program may have changed its root or its user. */
        module_at((uintptr_t)first_module()->l_ld);
        registry_start_late_sources();
        resident_watch_releases();
        displaced_watch();
        heap_bypass_if_unused();
        lsan_hide_if_asked();
        cairn_leave();
    }
    errno = saved_errno;
}

/* AddressSanitizer refuses to start unless its library is the first, or is told this. */
EXPORTED const char *
__asan_default_options(void); // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
const char *__asan_default_options(void) { return "verify_asan_link_order=0"; }
