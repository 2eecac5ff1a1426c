#include "runtime/sources/annotations/names.h"

#include <string.h>

#include "runtime/base/arena.h"
#include "runtime/base/counters.h"
#include "runtime/profile/storage.h"

static struct name unnamed = {.text = "<unnamed>"};
static struct name past_limit = {.text = "<name limit>"};
/* A digital search tree by hash, as for a path's children. */
static struct name *root;
static uint32_t name_count;

static struct name *instead(struct name *stand_in) {
    counter_add(COUNTER_NAMES_ALTERED, 1);
    return stand_in;
}

static struct name *new_name(const char *text, size_t length, uint64_t hash) {
    if (LOAD_RELAXED(name_count) >= MAX_NAMES) return NULL;
    struct name *name = arena_allocate_inherited(sizeof *name + length + 1);
    if (!name) return NULL;
    FETCH_ADD(name_count, 1);
    name->hash = hash;
    name->text = memcpy(name + 1, text, length);
    return name;
}

struct name *name_of_bytes(const char *text, size_t length) {
    length = text ? strnlen(text, smaller(length, LONGEST_NAME + 1)) : 0;
    if (!length) return instead(&unnamed);
    if (length > LONGEST_NAME) {
        counter_add(COUNTER_NAMES_ALTERED, 1);
        length = LONGEST_NAME;
    }
    uint64_t hash = length;
    for (size_t i = 0; i < length; i++)
        hash = hash_word(hash ^ hash >> 32 ^ (unsigned char)text[i]);
    struct name *fresh = NULL;
    struct name **link = &root;
    for (uint64_t turns = hash;; turns <<= 1) {
        struct name *name = LOAD_ACQUIRE(*link);
        if (!name && !fresh && !(fresh = new_name(text, length, hash))) return instead(&past_limit);
        if (!name && COMPARE_SWAP(*link, name, fresh)) return fresh;
        if (name->hash == hash && strncmp(name->text, text, length) == 0 && !name->text[length])
            return name;
        link = &name->beside[turns >> 63];
    }
}

struct name *name_of(const char *text) {
    return name_of_bytes(text, SIZE_MAX);
}

void *name_use(struct name *name, enum name_use use, size_t size,
               void (*fill)(void *record, struct name *name)) {
    void *record = LOAD_ACQUIRE(name->uses[use]);
    void *fresh = record ? NULL : arena_allocate_inherited(size);
    if (!fresh) return record;
    fill(fresh, name);
    return COMPARE_SWAP(name->uses[use], record, fresh) ? fresh : record;
}

static void *store_string(void *name) {
    return (void *)(uintptr_t)storage_string(((struct name *)name)->text);
}

static void *store_frame(void *name) {
    return (void *)(uintptr_t)cairn_logical_frame(((struct name *)name)->text, NULL, 0);
}

uint32_t name_string(struct name *name) {
    return name ? (uint32_t)(uintptr_t)per_process_state(&name->string, store_string, name) : 0;
}

cairn_frame name_frame(struct name *name) {
    return (cairn_frame)(uintptr_t)per_process_state(&name->frame, store_frame, name);
}
