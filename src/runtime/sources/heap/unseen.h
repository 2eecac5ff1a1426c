/* unseen.h: allocators that are in use and whose calls reach no hook. Each one marks the heap's
 * figures as incomplete, in this process and in those that it forks.
 * Context: inside cairn, while the heap is being recorded. */
#pragma once
#include "runtime/util/compiler.h"

enum unseen_allocator {
    UNSEEN_JEMALLOC,
    UNSEEN_TCMALLOC,
    UNSEEN_MIMALLOC,
    UNSEEN_RUST,
    UNSEEN_NAMESPACE
};

/* `path` is the module that holds the allocator. Only the first for a module is reported. */
void unseen_add(enum unseen_allocator allocator, const char *path);
bool unseen_any(void);
/* Repeats the parent's warnings in a forked child. */
void unseen_after_fork(void);
