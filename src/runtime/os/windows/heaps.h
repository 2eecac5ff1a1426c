/* heaps.h: the process's heaps, while the other threads are stopped. */
#pragma once
#include "runtime/os/windows/system.h"

enum { MAX_HEAPS = 4096 };

/* The hooks on RtlLockHeap and RtlUnlockHeap keep this. */
struct heap_locks {
    unsigned held;                              /* by the program */
    BOOLEAN (*lock)(HANDLE), (*unlock)(HANDLE); /* the real functions */
};
extern INTERNAL struct heap_locks heap_locks;

/* As they were when the threads stopped, or are now if there are none to stop. NULL if there are
 * too many, or the program holds the lock of one. */
const HANDLE *heaps_to_walk(size_t *count);
