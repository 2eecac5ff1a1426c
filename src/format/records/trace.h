/* trace.h: where each thread was, sample by sample. Kept only if SETTING_TRACE is 1. */
#pragma once
#include <stdint.h>

#define SETTING_TRACE "CAIRN_TRACE"

enum { MAX_TRACE_RECORDS = 1 << 22 };

enum trace_kind {
    TRACE_SAMPLE = 1, /* a moment, which stands for about one period */
    TRACE_WAIT,       /* lasts until the thread's next record */
    TRACE_WAIT_END,
    TRACE_KINDS,
};

struct trace_record {
    uint64_t time_ns;
    uint32_t node;
    uint32_t thread_and_kind; /* the thread record times TRACE_KINDS, plus the kind; last */
};
