/* range_map.h: live objects of a page or more, found by any address inside them.
 * Context: under the lock, except for range_map_find. */
#pragma once
#include "runtime/sources/touch/origins.h"

enum { SMALLEST_INDEXED = 4096 };

/* What a fault is charged to. */
struct object {
    struct address_range range;
    uintptr_t base; /* offsets count from here, also after the start has been unmapped */
    struct origin *origin;
    struct touch_picture_record *picture; /* may be NULL */
    bool is_anonymous;
    bool is_followed; /* it counts in its origin's sizes */
};

struct entry {
    struct object object;
    uint64_t version; /* odd while the entry is in the range map */
    struct entry *next, *previous;
    /* What the last look at its pages added to its origin's figures. */
    uint64_t settled_bytes, untouched_bytes;
};

void range_map_start(void);
/* The object overlaps no other. NULL if there is no memory. */
struct entry *range_map_add(const struct object *object);
void range_map_remove(struct entry *entry);
struct entry *range_map_entry_at(uintptr_t address);
/* The others follow through `next`. */
struct entry *range_map_first(void);

/* Lock-free, and safe in a signal handler while other threads add and remove. */
bool range_map_find(uintptr_t address, struct object *out);
