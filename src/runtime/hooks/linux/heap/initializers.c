/* Hooks on the calls with which allocators and GLib set themselves up.
 * getenv is exported, as libraries' constructors may run before the runtime's. */
#include "runtime/hooks/linux/heap/allocators.h"

#include <pthread.h>
#include <stdlib.h>

#include "runtime/base/lock.h"
#include "runtime/hooks/linux/rebind.h"
#include "runtime/sources/unseen/detect.h"

static __typeof__(pthread_key_create) *next_key_create;
static bool is_prepared;

static __typeof__(getenv) *next_getenv(void) { return OS_NEXT(getenv); }
static __typeof__(getenv) *next_secure_getenv(void) { return OS_NEXT(secure_getenv); }

EXPORTED char *getenv(const char *name) {
    char *value = next_getenv()(name);
    detect_variable_read(name);
    return value ? value : (char *)glib_default_setting(name);
}

EXPORTED char *secure_getenv(const char *name) {
    detect_variable_read(name);
    return next_secure_getenv()(name);
}

static int hook_key_create(pthread_key_t *key, void (*destructor)(void *value)) {
    if (destructor) detect_key_created((uintptr_t)destructor);
    return next_key_create(key, destructor);
}

static void rebind(void *unused) {
    static const struct os_rebinding keys = {"pthread_key_create", (void *)hook_key_create,
                                             (void **)&next_key_create};
    (void)unused;
    if (is_prepared || !os_system_library()) return;
    rebind_libc_to_export("getenv", (void *)getenv, (void *)next_getenv());
    rebind_libc_to_export("secure_getenv", (void *)secure_getenv, (void *)next_secure_getenv());
    os_module threads = os_module_at((uintptr_t)os_next_function(keys.name));
    if (threads) os_rebind(threads, &keys, 1, false);
    STORE_RELEASE(is_prepared, true);
}

void initializers_before_load(void) {
    if (!LOAD_ACQUIRE(is_prepared) && !os_runtime_came_late()) run_locked(rebind, NULL);
}
