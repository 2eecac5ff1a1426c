/* downsample.h: keeps a time series at a fixed length, by choosing a sample to drop. */
#pragma once
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum { MAX_READINGS = 256 };

/* The one whose neighbours are closest, which keeps the rest evenly spread; never the first, the
 * last or `kept`. Each of the records starts with its time. */
static inline size_t downsample_choose(const void *records, size_t size, size_t count,
                                       size_t kept) {
    size_t chosen = 0;
    uint64_t least = UINT64_MAX;
    for (size_t i = 1; i + 1 < count; i++) {
        uint64_t before;
        uint64_t after;
        memcpy(&before, (const char *)records + (i - 1) * size, sizeof before);
        memcpy(&after, (const char *)records + (i + 1) * size, sizeof after);
        if (i == kept || after - before >= least) continue;
        least = after - before;
        chosen = i;
    }
    return chosen;
}
