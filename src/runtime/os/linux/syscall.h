/* syscall.h: system calls that bypass libc, so that they set no errno, are no cancellation point
 * and reach no other library's wrapper. A failure is a negative errno. Any of them can fail: one
 * that the program's seccomp filter forbids is not made, and gives -EPERM. */
#pragma once
#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>

#include "arch_linux.h"

struct system_call {
    long number, arguments[6];
};

#define SYSTEM_CALL_OF(name, ...) SYSTEM_CALL_PADDED(SYS_##name, __VA_ARGS__, 0, 0, 0, 0, 0, 0)
#define SYSTEM_CALL_PADDED(number, a, b, c, d, e, f, ...) \
    (&(const struct system_call){                         \
        number, {(long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f)}})

/* These paste the name themselves, since musl defines some, such as pread64, as macros. */
#define SYSCALL(name, ...) \
    system_call_make(SYSTEM_CALL_PADDED(SYS_##name, __VA_ARGS__, 0, 0, 0, 0, 0, 0))
/* Whether the calling thread may make it. */
#define SYSCALL_IS_ALLOWED(name, ...) \
    system_call_is_allowed(SYSTEM_CALL_PADDED(SYS_##name, __VA_ARGS__, 0, 0, 0, 0, 0, 0))

long system_call_make(const struct system_call *call);
bool system_call_is_allowed(const struct system_call *call);

/* Around calls of which the last must be made if the first was. A filter that another thread
 * installs for the whole process waits for them. */
void system_calls_begin(void);
void system_calls_end(void);
/* Returns when every call that was allowed before now has been made, or after a second. */
void system_calls_await(void);

ALWAYS_INLINE long system_call_make_unchecked(const struct system_call *call) {
    const long *word = call->arguments;
    return arch_syscall(call->number, word[0], word[1], word[2], word[3], word[4], word[5]);
}

ALWAYS_INLINE bool syscall_failed(long result) { return (unsigned long)result > -4096UL; }

/* For a call that is made on the program's behalf. */
ALWAYS_INLINE long syscall_result_for_libc(long result) {
    if (!syscall_failed(result)) return result;
    errno = (int)-result;
    return -1;
}

ALWAYS_INLINE long open_to_read_at(long directory, const char *path) {
    return SYSCALL(openat, directory, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

ALWAYS_INLINE long open_to_read(const char *path) { return open_to_read_at(AT_FDCWD, path); }
