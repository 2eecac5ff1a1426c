/* calls.h: recording a call to any of an allocator's functions, in any state of the runtime. The
 * exported hooks come here whenever their own fast paths do not apply. */
#pragma once
#include "arch.h"

enum shape {
    ALLOCATES,
    ZEROES,
    MAY_THROW, /* operator new */
    STORES,    /* the block goes where the first argument points, as with posix_memalign */
    COPIES,    /* the result is a string, which gives its size */
    RELEASES,
    RESIZES,
    EXPANDS, /* jemalloc's xallocx */
};

struct entry_point {
    enum shape shape;
    int size_argument, count_argument; /* -1 if there is none */
    bool is_system;                    /* the C library's own, whatever the program's allocator */
    void *next;
    int block_argument; /* of one that takes a block */
};

/* Every argument and result is a word, so one type of function serves them all. */
struct call {
    const struct entry_point *entry;
    uintptr_t arguments[6];
    struct frame_state caller;
};

/* Makes the real call, and returns its result. */
uintptr_t record_call(const struct call *call);
