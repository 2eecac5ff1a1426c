/* trace.h: the calls that each thread was in over time, pieced together from its traced samples. */
#pragma once
#include "model/selection.h"

/* A stretch in which consecutive samples shared a function and all its callers. */
struct traced_call {
    uint32_t thread, function;
    int64_t start_ns, end_ns; /* from the start of the process */
};

/* Visits the calls of one process's selected threads. A call comes after those inside it.
 * Threads past the limit of separate ones are left out. */
void trace_each_call(const struct selection *selection, const struct process *process,
                     void (*visit)(void *context, const struct traced_call *call), void *context);
