/* leaks.h: losses grouped into leaks. A leak is its owner, which is the blocks that one place lost
 * directly, together with the lost blocks that hang from those. */
#pragma once
#include "features/leaks/losses.h"

/* The blocks of one place that hang from a leak's owner. */
struct leak_part {
    uint32_t place;
    int64_t bytes, count;
};

struct leak {
    uint32_t owner;       /* a place */
    int64_t bytes, count; /* of the owner and all parts */
    /* Of the owner alone. Both are 0 if a filter kept only what hangs from it. */
    int64_t direct_bytes, direct_count;
    VEC(struct leak_part) parts; /* largest first; one may have the owner's place, as in a list */
};

struct leaks {
    struct leak *items;
    size_t count, capacity;
};

/* The selection's losses, which add up to its lost_bytes. Where owners are not on record, as for a
 * part of a merged file, blocks count as their own. Free them with VEC_FREE. */
struct losses leaks_read_losses(const struct selection *selection);

/* Largest first. `places` gives each call path's place, such as the frame that answers for it;
 * with NULL, each path is a place of its own. */
struct leaks leaks_group(const struct losses *losses, const uint32_t *places);
/* Adds one leak's figures and parts to another's. Parts of one place are not joined. */
void leak_add(struct leak *sum, const struct leak *leak);
void leaks_free(struct leaks *leaks);
