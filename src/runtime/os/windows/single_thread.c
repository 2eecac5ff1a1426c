#include "runtime/os/single_thread.h"

#include <stddef.h>

/* Windows starts threads in a process unasked. */
const char *os_single_threaded(void) { return NULL; }
