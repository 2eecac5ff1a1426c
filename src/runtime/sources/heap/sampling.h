/* sampling.h: choosing allocations to record, and what each then stands for.
 *
 * By bytes, a block of s bytes is chosen with probability p = 1 - exp(-(s + 1) / period), by
 * counting down an exponentially distributed distance, and stands for 1 / p blocks and s / p bytes.
 * The extra byte gives empty blocks a chance. All of it is in integers, which leave the program's
 * floating-point flags alone. */
#pragma once
#include "runtime/os/modules.h"
#include "runtime/sources/heap/sampled_blocks.h"

struct sampling {
    /* Frees from these return addresses are always looked at: all of them, unless sampling. */
    struct address_range watched_callers;
    uint64_t period;      /* in bytes; 0 unless sampling by bytes */
    uint64_t probability; /* in units of 2^-32; 0 unless every block has the same chance */
};
extern INTERNAL struct sampling sampling;
/* Bytes until this thread's next sample. 0 sends every allocation to be recorded. */
extern INTERNAL __thread uint64_t sampling_countdown;

ALWAYS_INLINE bool sampling_is_on(void) { return sampling.period | sampling.probability; }

ALWAYS_INLINE bool sampling_skips(uint64_t size) {
    uint64_t weight = size + 1;
    if (UNLIKELY(weight >= sampling_countdown)) return false;
    __asm__("" : "+r"(weight)); /* or it would be subtracted in two steps */
    sampling_countdown -= weight;
    return true;
}

ALWAYS_INLINE bool sampling_skips_release(uintptr_t address, uintptr_t caller) {
    return LIKELY(!range_holds(sampling.watched_callers, caller)) &&
           LIKELY(!LOAD_RELAXED(*sampled_filter_for(address)));
}

/* From the event's period and the settings. */
void sampling_start(uint64_t period, bool forked);
/* Whether to record an allocation that sampling_skips did not skip. */
bool sampling_chooses(uint64_t size);
/* How many blocks a chosen one stands for, rounded up or down at random so as to be unbiased. */
uint32_t sampling_draw_count(uint64_t size);
uint64_t sampling_bytes(uint64_t size, uint32_t count);
