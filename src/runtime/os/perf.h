/* perf.h: a perf event on the calling thread, with the ring in which the kernel puts its samples.
 * No descriptor stays open: the ring's mapping keeps the event alive, and no child inherits it.
 * Context: any, on the thread that opened it. */
#pragma once
#include "cairn/perf.h"
#include "runtime/util/compiler.h"

/* All zeros is closed. */
struct os_ring {
    void *memory;
    size_t size;
    uint64_t allowance; /* samples after which the event stops; 0 if it never does */
    uint64_t taken;
};

/* The configs to open in place of the event's own: one, or two that together stand for it. */
size_t os_ring_configs(const struct cairn_perf_event *event, uint64_t configs[2]);
/* 0 or an errno. Unless the event counts in the kernel, each sample interrupts the thread. */
int os_ring_open(struct os_ring *ring, const struct cairn_perf_event *event);
/* The same in the least memory, for an event that stops after at most `allowance` samples. */
int os_small_ring_open(struct os_ring *ring, const struct cairn_perf_event *event,
                       uint64_t allowance);
/* How many of those leave the program most of the memory that it may lock. */
uint64_t os_small_rings_to_spare(void);
void os_ring_close(struct os_ring *ring);
/* From any thread: ends the event, and leaves its ring empty. */
void os_ring_silence(const struct os_ring *ring);

/* 0, or the errno with which the kernel refuses the event. */
int os_ring_try(const struct cairn_perf_event *event);
/* Whether a sample's signal arrives before the thread can begin to wait. */
bool os_ring_signals_are_prompt(void);

/* Visits the samples so far, with all but `is_cairns` filled in. Returns how many were lost. */
uint64_t os_ring_read(struct os_ring *ring, const struct cairn_perf_event *event,
                      void (*visit)(void *context, struct cairn_perf_sample *sample),
                      void *context);
/* Drops them instead. */
uint64_t os_ring_skip(struct os_ring *ring, const struct cairn_perf_event *event);

/* The cause of a failure to open, and the remedy. */
const char *os_ring_advice(const struct cairn_perf_event *event, int failure);
