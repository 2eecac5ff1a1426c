#include "runtime/os/plugins.h"

#include <dlfcn.h>

#include "runtime/os/os.h"

struct os_plugin os_load_plugin(const char *path, const char *symbol) {
    void *handle = OS_NEXT(dlopen)(path, RTLD_NOW | RTLD_NOLOAD | RTLD_NODELETE);
    struct os_plugin plugin = {.was_loaded = handle != NULL};
    if (!handle) handle = OS_NEXT(dlopen)(path, RTLD_NOW | RTLD_NODELETE);
    if (handle) plugin.symbol = dlsym(handle, symbol);
    const char *failure = dlerror(); /* which also keeps it from the program */
    if (!plugin.symbol) plugin.failure = failure ? failure : "its symbol is empty";
    return plugin;
}
