/* saving.h: what following a finding's advice would save, and the one scale on which findings of
 * bytes, allocations and time are compared. */
#pragma once
#include "base/json.h"
#include "report/text/screen.h"

/* All zeros promises nothing. */
struct saving {
    enum metric_unit unit; /* UNIT_COUNT is allocations */
    int64_t amount;
    int64_t of;       /* the whole that it is a part of, or 0 */
    uint32_t marks;   /* those of the figures that it comes from */
    const char *what; /* follows the figures, as "of address space"; or NULL */
};

/* "saves 16,000 of 18,000 allocations", or NULL if nothing is promised. The caller frees it. */
char *saving_text(struct screen *screen, const struct saving *saving);
struct json *saving_json(const struct saving *saving);

/* Stakes are in bytes. A second counts as 256 MiB, and an allocation as the 60 ns that it takes. */
enum { STAKE_SECOND = 256 << 20, STAKE_ALLOCATION = 16 };
double stake_of(enum metric_unit unit, int64_t value);
