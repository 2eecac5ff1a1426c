/* The calls with which a program maps memory. The C library's own use of them is not seen. */
#include <stdarg.h>
#include <sys/mman.h>

#include "runtime/hooks/linux/patchers.h"
#include "runtime/hooks/linux/rebind.h"
#include "runtime/sources/watch.h"

enum { REMAP_KEEPS_OLD = 4 }; /* MREMAP_DONTUNMAP, which older headers lack */

static const struct mapping_watcher *watcher;
static __typeof__(mmap) *next_mmap;
static __typeof__(munmap) *next_munmap;
static __typeof__(mremap) *next_mremap;

static struct address_range pages_of(const void *start, size_t size) {
    return (struct address_range){(uintptr_t)start, round_up(size, os_page_size())};
}

static void *hook_mmap(void *wanted, size_t size, int protection, int flags, int fd, off_t offset) {
    struct frame_state caller = ARCH_CALLER();
    if (flags & MAP_FIXED) watcher->before_unmap(pages_of(wanted, size));
    void *start = next_mmap(wanted, size, protection, flags, fd, offset);
    if (start != MAP_FAILED)
        watcher->mapped(pages_of(start, size), !(flags & MAP_ANONYMOUS), &caller);
    return start;
}

static int hook_munmap(void *start, size_t size) {
    uint64_t ticket = watcher->before_unmap(pages_of(start, size));
    int failure = next_munmap(start, size);
    if (!failure) watcher->unmapped(pages_of(start, size), ticket);
    return failure;
}

static void *hook_mremap(void *start, size_t size, size_t new_size, int flags, ...) {
    struct frame_state caller = ARCH_CALLER();
    void *target = NULL;
    va_list rest;
    va_start(rest, flags);
    if (flags & (MREMAP_FIXED | REMAP_KEEPS_OLD)) target = va_arg(rest, void *);
    va_end(rest);
    bool is_file = watcher->is_file((uintptr_t)start);
    uint64_t ticket = watcher->before_unmap(pages_of(start, size));
    if (flags & MREMAP_FIXED) watcher->before_unmap(pages_of(target, new_size));
    void *result = next_mremap(start, size, new_size, flags, target);
    if (result == MAP_FAILED) return result;
    if (!(flags & REMAP_KEEPS_OLD)) watcher->unmapped(pages_of(start, size), ticket);
    watcher->mapped(pages_of(result, new_size), is_file, &caller);
    return result;
}

bool watch_mappings(const struct mapping_watcher *given) {
    static const struct os_rebinding rebindings[] = {
        {"mmap", (void *)hook_mmap, (void **)&next_mmap},
        {"mmap64", (void *)hook_mmap, (void **)&next_mmap},
        {"munmap", (void *)hook_munmap, (void **)&next_munmap},
        {"mremap", (void *)hook_mremap, (void **)&next_mremap},
    };
    watcher = given;
    bool is_hooked = rebind_libc(rebindings, COUNT_OF(rebindings));
    patchers_watch(rebindings, COUNT_OF(rebindings));
    return is_hooked;
}
