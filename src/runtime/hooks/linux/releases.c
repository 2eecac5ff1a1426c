/* The calls with which a program gives memory back. Every run watches these, so only import slots
 * are changed: a library that looks munmap up in order to patch it must find the C library's. */
#include <sys/mman.h>

#include "runtime/os/linux/libc.h"
#include "runtime/sources/watch.h"

enum { ADVICE_FREE = 8 }; /* MADV_FREE, which older headers lack */

static void (*before_release)(size_t size);
static __typeof__(munmap) *next_munmap;
static __typeof__(madvise) *next_madvise;

static int hook_munmap(void *start, size_t size) {
    before_release(size);
    return next_munmap(start, size);
}

static int hook_madvise(void *start, size_t size, int advice) {
    if (advice == MADV_DONTNEED || advice == ADVICE_FREE) before_release(size);
    return next_madvise(start, size, advice);
}

static const struct os_rebinding rebindings[] = {
    {"munmap", (void *)hook_munmap, (void **)&next_munmap},
    {"madvise", (void *)hook_madvise, (void **)&next_madvise},
};
static os_module allocator;

static void rebind_module(os_module module) {
    if (module != allocator) os_rebind_imports(module, rebindings, COUNT_OF(rebindings));
}

void watch_releases(void (*before)(size_t size)) {
    for (size_t i = 0; i < COUNT_OF(rebindings); i++) {
        *rebindings[i].original = os_next_function(rebindings[i].name);
        if (!*rebindings[i].original || os_module_hiding(rebindings[i].name)) return;
    }
    before_release = before;
    allocator = os_module_at((uintptr_t)os_next_function("malloc"));
    rebind_module(first_module());
    os_each_later_module(rebind_module);
}
