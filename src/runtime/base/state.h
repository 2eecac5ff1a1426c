/* state.h: the few words that every hook reads first.
 *
 * Each thread has a guard word, which keeps it from re-entering cairn. Outside cairn the word is
 * odd. Inside, it is the stack pointer at which the thread entered, with the flags below. A hook
 * begins by comparing the guard word with the process's fast-path epoch (epoch.h). They differ
 * if the thread is inside already, and after a fork, a pause or a dlclose; the hook then takes
 * the slow path (core/guard.h). So one comparison covers all of these cases.
 *
 * Ordering: a guard word is written only by its thread and that thread's signal handlers, so
 * signal fences are enough. `phase` is stored with release once the profile is ready, and a
 * thread must load it with acquire before its first record. */
#pragma once
#include "arch.h"

enum phase { PHASE_UNSTARTED, PHASE_RECORDING, PHASE_FAILED };

/* A page of its own, which any kind of fork wipes: a child finds itself unstarted and unlocked. */
struct __attribute__((aligned(ARCH_LARGEST_PAGE))) fork_page {
    uintptr_t epoch; /* current_epoch while the fast path is open, and 0 otherwise */
    uint32_t phase;
    uint32_t lock __attribute__((aligned(CACHE_LINE)));
};
extern INTERNAL struct fork_page fork_page;

enum {
    GUARD_IDLE = 1,           /* outside cairn, but equal to no epoch */
    GUARD_SIGNAL_CONTEXT = 2, /* entered over another entry, or from a handler */
    GUARD_OWN_CALLS = 4,      /* any allocation now is cairn's own */
    GUARD_FLAGS = 7,
};

/* Kept tiny, since thread-local storage comes out of every thread's stack. */
struct thread_locals {
    uintptr_t guard_word;
    struct thread *thread;
    bool holds_lock;
    bool lock_is_exposed;  /* a seccomp filter kept it from blocking signals meanwhile */
    uint32_t attachment;   /* `thread` is stale unless this equals attachments_released */
    uint32_t ignore_depth; /* above 0, the thread is kept off the fast path */
};
extern INTERNAL __thread struct thread_locals this_thread;
extern INTERNAL uint32_t attachments_released;

ALWAYS_INLINE bool guard_is_inside(uintptr_t guard_word) { return !(guard_word & 1); }
