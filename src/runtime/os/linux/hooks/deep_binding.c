#include "runtime/os/linux/hooks/deep_binding.h"

#include <unistd.h>

#include "runtime/core/lock.h"
#include "runtime/os/modules.h"

static bool is_prepared;

static void rebind(void *unused) {
    static void *original;
    static const struct os_rebinding rebinding = {"confstr", (void *)confstr, &original};
    (void)unused;
    if (!is_prepared && os_system_library()) os_rebind(os_system_library(), &rebinding, 1, false);
    STORE_RELEASE(is_prepared, true);
}

void deep_binding_prepare(void) {
    if (LOAD_ACQUIRE(is_prepared)) return;
    confstr(_CS_PATH, NULL, 0); /* the hook looks up the real one at its first call */
    run_locked(rebind, NULL);
}
