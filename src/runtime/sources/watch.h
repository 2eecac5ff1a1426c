/* watch.h: hooks on the C library's functions that only some events need.
 * Each `watch` is called from a source's `process_start`, and takes the loader's lock. */
#pragma once
#include "runtime/os/modules.h"

/* Calls `before` whenever a module that was loaded at start-up, other than the allocator, is about
 * to give pages back. Once, after the other watches, and before there is a second thread. */
void os_watch_releases(void (*before)(size_t size));

/* Ranges are whole pages. */
struct os_mapping_watcher {
    /* After the call. Whatever was in the range before is gone. */
    void (*mapped)(struct address_range range, bool is_file, const struct frame_state *caller);
    /* Before a call that may unmap or replace the range. Returns a ticket for `unmapped`. */
    uint64_t (*doomed)(struct address_range range);
    /* After the call. Another thread may have been given those addresses since the ticket. */
    void (*unmapped)(struct address_range range, uint64_t ticket);
    bool (*is_file)(uintptr_t address);
};

bool os_watch_mappings(const struct os_mapping_watcher *watcher);

/* A call under way. */
struct os_call {
    struct frame_state caller;
    uintptr_t function;
};

/* Around each call that may block. A cancellation or a long jump skips `end`. */
struct os_wait_watcher {
    void (*begin)(const struct os_call *call);
    void (*end)(const struct os_call *call);
};

bool os_watch_waits(const struct os_wait_watcher *watcher);

struct os_transfer_watcher {
    /* After a call that moved some bytes. */
    void (*moved)(const struct os_call *call, uint64_t read, uint64_t written);
    /* After one that shows the program to move bytes in a way that cannot be counted. */
    void (*uncounted)(bool is_write);
};

bool os_watch_transfers(const struct os_transfer_watcher *watcher);

/* After os_interrupts_start: keeps the program from taking the signal or its stack away. */
void watch_signal_calls(void);
