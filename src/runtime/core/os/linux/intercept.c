/* How a source, built in or a plugin, puts a hook of its own on a library's function. */
#include "cairn/source.h"
#include "runtime/os/linux/linux.h"
#include "runtime/profile/log.h"

bool cairn_intercept(const char *name, cairn_function replacement, void *original) {
    os_module module = module_first_defining(name);
    /* The runtime's own hooks call libc's functions directly, so a replacement would not run. */
    bool done =
        module && module != os_module_at((uintptr_t)cairn_intercept) &&
        os_rebind(module, &(struct os_rebinding){name, (void *)replacement, original}, 1, true);
    log_debug(DEBUG_SOURCE, done ? "%s is intercepted" : "%s could not be intercepted", name);
    return done;
}
