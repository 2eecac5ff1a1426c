#include "runtime/hooks/linux/deep_binding.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "runtime/base/lock.h"
#include "runtime/hooks/linux/system_calls.h"
#include "runtime/os/modules.h"
#include "runtime/os/os.h"

static bool is_prepared;

/* A library between cairn and libc may wrap the same function, and look up the next one only at its
 * first call. It would find the hook, and the two would call each other for ever. */
static bool is_next_in_libc(const char *name) {
    return os_module_at((uintptr_t)os_next_function(name)) == os_system_library();
}

static void rebind(void *unused) {
    static void *original;
    static const struct os_rebinding rebindings[] = {{"confstr", (void *)confstr, &original},
                                                     {"prctl", (void *)prctl, &original},
                                                     {"syscall", (void *)syscall, &original},
                                                     {"mlockall", (void *)mlockall, &original}};
    (void)unused;
    for (size_t i = 0; i < COUNT_OF(rebindings) && !is_prepared && os_system_library(); i++)
        if (is_next_in_libc(rebindings[i].name))
            os_rebind(os_system_library(), &rebindings[i], 1, false);
    STORE_RELEASE(is_prepared, true);
}

void deep_binding_prepare(void) {
    if (LOAD_ACQUIRE(is_prepared)) return;
    confstr(_CS_PATH, NULL, 0); /* the hook looks up the real one at its first call */
    system_calls_find_originals();
    run_locked(rebind, NULL);
}
