/* paths.h: as many distinct call paths as a test wants. */
#pragma once
#include "site.h"

enum { PATH_BLOCK_BYTES = 24 };

static void *follow_path(unsigned path, int turns);
static SITE void *turn_left(unsigned path, int turns) { return keep(follow_path(path, turns)); }
static SITE void *turn_right(unsigned path, int turns) { return keep(follow_path(~path, turns)); }

/* Allocates one block, below a different stack for each value of `path`'s low `turns` bits. */
static SITE void *follow_path(unsigned path, int turns) {
    if (turns == 0) return keep(malloc(PATH_BLOCK_BYTES));
    return keep(path & 1 ? turn_left(path >> 1, turns - 1) : turn_right(path >> 1, turns - 1));
}

/* Leaks one block on each of 2^turns paths. */
static SITE void leak_on_every_path(int turns) {
    for (unsigned path = 0; path < 1U << turns; path++) CHECK(keep(follow_path(path, turns)));
}
