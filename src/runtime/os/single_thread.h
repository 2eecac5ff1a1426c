/* single_thread.h: whether the process has only one thread, whose updates then need no bus lock. */
#pragma once

/* A byte that is not 0 until the process's only thread is about to create another, even one of the
 * C library's own. NULL where the library does not say. */
const char *os_single_threaded(void);
