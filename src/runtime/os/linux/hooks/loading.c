/* How the runtime learns that libraries come and go. dlopen and dlmopen are in assembly. */
#include <dlfcn.h>

#include "runtime/core/guard.h"
#include "runtime/core/registry.h"
#include "runtime/os/linux/hooks/deep_binding.h"
#include "runtime/unwind/modules.h"

enum { PROGRAMS_NAME_SPACE = 0 }; /* LM_ID_BASE, which musl lacks along with dlmopen */

void *before_dlopen(void);
void *before_dlmopen(long name_space);

void *before_dlopen(void) {
    if (cairn_enter()) {
        deep_binding_prepare();
        registry_before_load();
        cairn_leave();
    }
    return (void *)OS_NEXT(dlopen);
}

void *before_dlmopen(long name_space) {
    static bool warned;
    if (name_space != PROGRAMS_NAME_SPACE &&
        !__atomic_exchange_n(&warned, true, __ATOMIC_RELAXED) && cairn_enter()) {
        cairn_note(
            CAIRN_WARNING,
            "libraries loaded with dlmopen have their own C library, whose calls cairn cannot see; "
            "load them with dlopen to profile them");
        cairn_leave();
    }
    before_dlopen();
    return os_next_function("dlmopen");
}

/* Unloads are usually noticed sooner, when the loader frees its record; but a program that has its
 * own free hides that. */
EXPORTED int dlclose(void *handle) {
    int result = OS_NEXT(dlclose)(handle);
    modules_notice_unloads();
    return result;
}
