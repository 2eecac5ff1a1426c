/* heaps.h: the process's heaps, while the other threads are stopped. */
#pragma once
#include "runtime/os/windows/system.h"

enum { MAX_HEAPS = 4096 };

/* As they were when the threads stopped, or are now if there are none to stop. NULL if another
 * thread may be inside one of them. */
const HANDLE *heaps_to_walk(size_t *count);
