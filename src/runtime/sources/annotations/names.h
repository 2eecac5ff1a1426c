/* names.h: one record for each name that the program gives a heap, task, phase or counter.
 * Records last for ever, also into forked children.
 *
 * Context:  any, lock-free.
 * Ordering: A record is filled in before compare-and-swap links it, and is loaded with acquire. */
#pragma once
#include "runtime/sources/annotations/common.h"

enum { LONGEST_NAME = 512, MAX_NAMES = 1 << 16 };

/* What a name can stand for, each in a record of its user's. */
enum name_use { USE_USER_COUNTERS, USE_COUNTERS, USE_DOMAIN, USE_STRING, NAME_USES };

struct name {
    uint64_t hash;
    struct name *beside[2];
    const char *text;
    void *uses[NAME_USES];
    struct per_process string, frame, pool;
};

/* Never NULL. A text that is NULL, empty, too long or one too many is replaced or cut, and
 * counted. At most `length` bytes are read. */
struct name *name_of_bytes(const char *text, size_t length);
struct name *name_of(const char *text);

/* The record for one of its uses: `size` bytes, zeroed and then given to `fill`, unless there is
 * one already. NULL if there is no memory. */
void *name_use(struct name *name, enum name_use use, size_t size,
               void (*fill)(void *record, struct name *name));

/* Inside cairn. 0 for NULL, or if there is no room. */
uint32_t name_string(struct name *name);
cairn_frame name_frame(struct name *name);
