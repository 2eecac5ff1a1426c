/* places.h: lifetimes added up by the place that allocated the blocks. */
#pragma once
#include "features/lifetimes/lifetimes.h"
#include "model/attribution/folding.h"
#include "model/sums.h"

struct lifetime_place {
    uint32_t frame;
    int64_t freed, short_lived, not_freed;
    int64_t counts[LIFETIME_CLASSES];
    int64_t untimed;       /* freed blocks of sites at which none like them was timed */
    struct ranking frees;  /* by the call path of the free, which is 0 if unknown; most first */
    struct ranking freers; /* the same by the place that answers for that path */
};

struct lifetime_places {
    struct lifetime_place *items;
    size_t count, capacity;
};

/* The `most` places that freed most blocks. *all becomes the number of places that freed any. */
struct lifetime_places lifetime_places_of(const struct selection *selection,
                                          const struct folding *folding, size_t most, size_t *all);
void lifetime_places_free(struct lifetime_places *places);

/* The longest lifetime of a class other than the last. */
uint64_t lifetime_class_limit(size_t number);
/* "0", "1 to 10" or "over 1,000,000". The caller frees it. */
char *lifetime_class_label(size_t number);
