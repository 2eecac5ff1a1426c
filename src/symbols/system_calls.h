/* system_calls.h: the C library makes its system calls through a few private functions. Since glibc
 * 2.41 that holds for every call that can block, so those functions would get all such time, and in
 * a stripped library they do not even have names. Their time belongs to the caller that has one. */
#pragma once
#include "base/alloc.h"
#include "base/text.h"

static inline bool is_system_call_function(const char *name) {
    static const char *const names[] = {"syscall_cancel",      "internal_syscall_cancel",
                                        "syscall_cancel_arch", /* glibc */
                                        "syscall_cp",          "syscall_cp_c",
                                        "syscall_cp_asm"}; /* musl */
    if (!name) return false;
    name += strspn(name, "_");
    /* Labels within the assembly routine, for where it has no size. */
    if (text_starts(name, "syscall_cancel_arch_")) return true;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0) return true;
    return false;
}

static inline bool is_c_library(const char *path) {
    const char *name = text_basename(path);
    return text_starts(name, "libc.so") || text_starts(name, "libc-2.") ||
           text_starts(name, "libpthread") || text_starts(name, "ld-musl");
}
