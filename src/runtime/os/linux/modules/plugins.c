#include "runtime/os/plugins.h"

#include <dlfcn.h>

#include "cairn/source.h"
#include "runtime/os/linux/linux.h"
#include "runtime/profile/log.h"

struct os_plugin os_load_plugin(const char *path, const char *symbol) {
    void *handle = OS_NEXT(dlopen)(path, RTLD_NOW | RTLD_NOLOAD | RTLD_NODELETE);
    struct os_plugin plugin = {.was_loaded = handle != NULL};
    if (!handle) handle = OS_NEXT(dlopen)(path, RTLD_NOW | RTLD_NODELETE);
    if (handle) plugin.symbol = dlsym(handle, symbol);
    const char *failure = dlerror(); /* which also keeps it from the program */
    if (!plugin.symbol) plugin.failure = failure ? failure : "its symbol is empty";
    return plugin;
}

bool cairn_intercept(const char *name, cairn_function replacement, void *original) {
    os_module module = module_first_defining(name);
    /* The runtime's own hooks call libc's functions directly, so a replacement would not run. */
    bool done =
        module && module != os_module_at((uintptr_t)cairn_intercept) &&
        os_rebind(module, &(struct os_rebinding){name, (void *)replacement, original}, 1, true);
    log_debug(DEBUG_SOURCE, done ? "%s is intercepted" : "%s could not be intercepted", name);
    return done;
}
