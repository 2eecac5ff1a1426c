/* packed.h: the blocks of a file that is flagged PROFILE_PACKED.
 * Counters, sites, nodes and frames are small numbers that line up from one 64-byte row to the
 * next. So a block takes 64 rows, and stores of each 32-bit column only the bits that vary. That is
 * several times as fast as zstd, and a reader can unpack any block alone. */
#pragma once
#include <stdint.h>

enum {
    PACKED_ROWS = 64,
    PACKED_COLUMNS = 16,
    PACKED_BLOCK = PACKED_ROWS * PACKED_COLUMNS * 4, /* bytes; the last is filled with zeros */
    PACKED_WIDEST = 28,                              /* any greater width is 32 */
};

/* The columns follow in turn: each has its rows' low `widths` bits, least significant first. */
struct packed_header {
    /* Over the rest of the block as 64-bit words, from a = 1 and b = 0: a += word, b += a. Then it
     * is b * PACKED_MIXER + a. */
    uint64_t checksum;
    uint8_t widths[PACKED_COLUMNS];
    uint32_t high_bits[PACKED_COLUMNS]; /* those that the rows share, in place */
};

#define PACKED_MIXER UINT64_C(0x9e3779b97f4a7c16)
