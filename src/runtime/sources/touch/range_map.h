/* range_map.h: live objects of a page or more, found by any address inside them.
 *
 * Context:  under the runtime's lock, except for range_map_find.
 * Ordering: Each entry is a sequence lock. A writer fills it in, makes its version odd with
 * release, and only then stores pointers to it. To remove it, the writer clears those pointers and
 *           makes the version even, with a release fence before the entry is reused. A reader loads
 *           the version with acquire, copies the object, and after an acquire fence keeps the copy
 *           only if the version is odd and unchanged. Entries are never freed. */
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

struct range_entry {
    struct object object;
    uint64_t version; /* odd while the entry is in the range map */
    struct range_entry *next, *previous;
    /* What the last measurement of its pages added to its origin's figures. */
    uint64_t settled_bytes, untouched_bytes;
};

void range_map_start(void);
/* The object overlaps no other. NULL if there is no memory. */
struct range_entry *range_map_add(const struct object *object);
void range_map_remove(struct range_entry *entry);
struct range_entry *range_map_entry_at(uintptr_t address);
/* The others follow through `next`. */
struct range_entry *range_map_first(void);

/* Lock-free, and safe in a signal handler while other threads add and remove. */
bool range_map_find(uintptr_t address, struct object *out);
