#include "runtime/os/single_thread.h"

/* From glibc 2.32. */
extern char __libc_single_threaded __attribute__((weak)); // NOLINT: the library's own name

const char *os_single_threaded(void) { return &__libc_single_threaded; }
