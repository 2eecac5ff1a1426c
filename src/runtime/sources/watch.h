/* watch.h: all that the sources need from the layer above them. hooks/ defines these functions.
 *
 * Some hooks cost time, or serve several sources, so they are installed only when a source asks.
 * It does so from its `process_start`; the calls may take the loader's lock, and return false if
 * a function could not be hooked. A source that needs a function for itself alone needs nothing
 * here: it calls cairn_intercept. */
#pragma once
#include "runtime/os/modules.h"

/* Calls `before` whenever a module that was loaded at start-up, other than the allocator, is about
 * to give pages back. Once, after the other watches, and before there is a second thread. */
void watch_releases(void (*before)(size_t size));

/* Ranges are whole pages. */
struct mapping_watcher {
    /* After the call. Whatever was in the range before is gone. */
    void (*mapped)(struct address_range range, bool is_file, const struct frame_state *caller);
    /* Before a call that may unmap or replace the range. Returns a ticket for `unmapped`. */
    uint64_t (*before_unmap)(struct address_range range);
    /* After the call. Another thread may have been given those addresses since the ticket. */
    void (*unmapped)(struct address_range range, uint64_t ticket);
    bool (*is_file)(uintptr_t address);
};

bool watch_mappings(const struct mapping_watcher *watcher);

/* A call under way. */
struct libc_call {
    struct frame_state caller;
    uintptr_t function;
};

/* Around each call that may block. A cancellation or a long jump skips `end`. */
struct wait_watcher {
    void (*begin)(const struct libc_call *call);
    void (*end)(const struct libc_call *call);
};

bool watch_waits(const struct wait_watcher *watcher);

struct transfer_watcher {
    /* After a call that moved some bytes. */
    void (*moved)(const struct libc_call *call, uint64_t read, uint64_t written);
    /* After one that shows the program to move bytes in a way that cannot be counted. */
    void (*uncounted)(bool is_write);
};

bool watch_transfers(const struct transfer_watcher *watcher);

/* After os_interrupts_start: keeps the program from taking the signal or its stack away. */
void watch_signal_calls(void);

/* Finds the real malloc and its kin, which the hooks' fast paths take for granted. */
void watch_malloc(void);
/* The operators and extensions of jemalloc, tcmalloc and mimalloc; and if the program has its own
 * malloc, the C library's second names for its functions. */
void watch_allocator_extras(bool program_has_malloc);
/* Before a library is loaded: the C library's own allocator, which RTLD_DEEPBIND and a dlsym on its
 * handle find ahead of the exported hooks. */
void watch_libc_allocator(void);
