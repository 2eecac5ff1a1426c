#include "runtime/os/libraries.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/os/os.h"

void *os_library_open(const char *path, const char **failure) {
    void *library = OS_NEXT(dlopen)(path, RTLD_NOW | RTLD_NODELETE);
    if (!library) *failure = dlerror();
    return library;
}

void *os_library_symbol(void *library, const char *name) {
    void *symbol = dlsym(library, name);
    if (!symbol) dlerror(); /* which keeps it from the program */
    return symbol;
}

/* A shell has functions of these names, which do not work before its main. */
void os_set_variable(const char *name, const char *value) {
    const char *present = OS_NEXT(getenv)(name);
    if (!present || strcmp(present, value) != 0) OS_NEXT(setenv)(name, value, 1);
}

struct os_plugin os_load_plugin(const char *path, const char *symbol) {
    void *handle = OS_NEXT(dlopen)(path, RTLD_NOW | RTLD_NOLOAD | RTLD_NODELETE);
    struct os_plugin plugin = {.was_loaded = handle != NULL};
    if (!handle) handle = OS_NEXT(dlopen)(path, RTLD_NOW | RTLD_NODELETE);
    if (handle) plugin.symbol = dlsym(handle, symbol);
    const char *failure = dlerror(); /* which also keeps it from the program */
    if (!plugin.symbol) plugin.failure = failure ? failure : "its symbol is empty";
    return plugin;
}
