/* state.h: the few words that every hook reads first. */
#pragma once
#include "arch.h"

enum phase { PHASE_UNSTARTED, PHASE_RECORDING, PHASE_FAILED };

/* A page of its own, which any kind of fork wipes: a child finds itself unstarted and unlocked. */
struct __attribute__((aligned(ARCH_LARGEST_PAGE))) fork_page {
    /* Odd while an inlined fast path may run, and 0 otherwise. It changes whenever threads must
     * drop what they have cached. */
    uintptr_t epoch;
    uint32_t phase;
    uint32_t lock __attribute__((aligned(CACHE_LINE)));
};
extern INTERNAL struct fork_page fork_page;

/* A thread's pass is odd while the thread is outside cairn, and equal to the gate if it may take
 * the fast path: one comparison covers re-entry, fork, pause and unloaded code. Inside, the pass
 * is the stack pointer at which the thread entered, with these flags. */
enum {
    GUARD_IDLE = 1,           /* equals no gate */
    GUARD_SIGNAL_CONTEXT = 2, /* entered over another entry, or from a handler */
    GUARD_OWN_CALLS = 4,      /* any allocation now is cairn's own */
    GUARD_FLAGS = 7,
};

/* Kept tiny: it comes out of every thread's stack. */
struct thread_words {
    uintptr_t guard_word;
    struct thread *thread;
    bool holds_lock;
    bool lock_is_exposed;  /* a seccomp filter kept it from blocking signals meanwhile */
    uint32_t attachment;   /* `thread` is stale unless this equals attachments_released */
    uint32_t ignore_depth; /* above 0, it gets no pass, and no block that it allocates is lost */
};
extern INTERNAL __thread struct thread_words this_thread;
extern INTERNAL uint32_t attachments_released;

ALWAYS_INLINE bool guard_is_inside(uintptr_t guard_word) { return !(guard_word & 1); }
