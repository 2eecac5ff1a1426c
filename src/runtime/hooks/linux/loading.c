/* How the runtime learns that libraries come and go. dlopen and dlmopen begin in detours.S. */
#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "runtime/base/lock.h"
#include "runtime/core/guard.h"
#include "runtime/core/registry.h"
#include "runtime/hooks/linux/heap/allocators.h"
#include "runtime/hooks/linux/rebind.h"
#include "runtime/hooks/linux/system_calls.h"
#include "runtime/sources/heap/heap.h"
#include "runtime/sources/heap/unseen.h"
#include "runtime/sources/unseen/detect.h"
#include "runtime/unwind/modules.h"

enum { PROGRAMS_NAME_SPACE = 0 }; /* LM_ID_BASE, which musl lacks along with dlmopen */

void *before_dlopen(void);
void *before_dlmopen(long name_space, const char *file);

/* A library that is loaded with RTLD_DEEPBIND, or that uses dlsym on libc's handle, passes over the
 * exported hooks. These must not be missed: cairn.h's requests, and calls that restrict. */
static void rebind_exports(void *is_done) {
#define REBIND(name) rebind_libc_to_export(#name, (void *)(name), os_next_function(#name))
    if (!*(bool *)is_done && os_system_library()) {
        REBIND(confstr);
        REBIND(prctl);
        REBIND(syscall);
        REBIND(mlockall);
    }
    STORE_RELEASE(*(bool *)is_done, true);
}

static void prepare_for_deep_binding(void) {
    static bool is_done;
    if (LOAD_ACQUIRE(is_done)) return;
    confstr(_CS_PATH, NULL, 0); /* the hook looks up the real one at its first call */
    system_calls_find_originals();
    run_locked(rebind_exports, &is_done);
}

void *before_dlopen(void) {
    if (cairn_enter()) {
        prepare_for_deep_binding();
        if (heap.group) initializers_before_load();
        registry_before_load();
        cairn_leave();
    }
    return (void *)OS_NEXT(dlopen);
}

/* The loader searches for a name that has no slash, and expands a $. */
static bool is_surely_missing(const char *file) {
    if (!file) return true;
    struct stat status;
    return strchr(file, '/') && !strchr(file, '$') &&
           SYSCALL(newfstatat, AT_FDCWD, file, &status, 0) == -ENOENT;
}

static void warn_of_name_space(const char *file) {
    static bool warned;
    if (heap.group)
        unseen_add(UNSEEN_NAMESPACE, file);
    else if (!__atomic_exchange_n(&warned, true, __ATOMIC_RELAXED))
        cairn_note(
            CAIRN_WARNING,
            "libraries loaded with dlmopen have their own C library, whose calls cairn cannot see; "
            "load them with dlopen to profile them");
}

void *before_dlmopen(long name_space, const char *file) {
    if (name_space != PROGRAMS_NAME_SPACE && !is_surely_missing(file) && cairn_enter()) {
        warn_of_name_space(file);
        cairn_leave();
    }
    before_dlopen();
    return os_next_function("dlmopen");
}

/* Unloads are usually noticed sooner, when the loader frees its record; but a program that has its
 * own free hides that. */
EXPORTED int dlclose(void *handle) {
    bool is_counted = detect_before_unload(handle);
    int result = OS_NEXT(dlclose)(handle);
    if (is_counted) detect_after_unload();
    modules_notice_unloads();
    return result;
}
