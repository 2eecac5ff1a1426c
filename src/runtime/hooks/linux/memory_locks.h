/* memory_locks.h: the hook on mlockall. */
#pragma once

/* mlockall, for the program's memory alone. Returns as libc does. */
int lock_all_but_cairn(int flags);
