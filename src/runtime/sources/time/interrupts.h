/* interrupts.h: what the sources that sample by signal share: the handler, and a stack for it on
 * every thread. */
#pragma once
#include "cairn/source.h"
#include "runtime/os/signals.h"

struct interruption {
    const void *context; /* for cairn_sample_signal */
    uintptr_t sp;
    bool is_in_cairn; /* what it interrupted is cairn's work, not the program's */
};

struct interrupt_listener {
    /* These run inside cairn, on the signal context, with all signals blocked. Any may be NULL. */
    void (*on[OS_INTERRUPT_KINDS])(const struct interruption *interruption);
    /* Stops what raises its signals, in every thread and for good, and marks its metrics. */
    void (*abandon)(void);
};

/* From `process_start`. If there can be no interrupts, this warns and returns false. */
bool interrupts_listen(const struct interrupt_listener *listener);
/* Inside cairn, before handling a signal becomes forbidden: no thread is interrupted again, and the
 * metrics that were sampled are marked as incomplete. Does nothing if nobody listens. */
void interrupts_abandon(void);

bool interrupts_is_cairns_code(uintptr_t address);
/* The path that cairn's own cost is charged to. */
cairn_context interrupts_cairn_path(void);
