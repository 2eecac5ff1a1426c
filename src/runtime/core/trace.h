/* trace.h: the order in time of asynchronous samples and waits, if it was asked for.
 * Context: inside cairn. */
#pragma once
#include "cairn/source.h"
#include "format/records/trace.h"

void trace_start(void);
/* For the calling thread, now. */
void trace_add(enum trace_kind kind, cairn_context path);
