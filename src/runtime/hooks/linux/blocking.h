/* blocking.h: what the hook on syscall() needs of the hooks on blocking calls. */
#pragma once
#include "runtime/sources/watch.h"

/* NULL unless waits are watched, and this system call is one that programs make in order to wait.
 */
const struct wait_watcher *blocking_watcher_for(long system_call);
