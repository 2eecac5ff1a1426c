/* rings.h: the registered perf events, open on every thread. cairn/perf.h is the interface. */
#pragma once
#include "cairn/perf.h"

enum { MAX_PERF_EVENTS = 16 };
