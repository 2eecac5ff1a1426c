/* Each level cuts the address space into granules, sixteen times as large as the level's below. An
 * object goes to the highest level whose granule it fills, and claims the granules whose first byte
 * it holds. So it takes at most sixteen stores, and whatever holds an address has claimed that
 * address's granule or the next. */
#include "runtime/sources/touch/range_map.h"

#include "runtime/base/arena.h"
#include "runtime/sources/touch/sparse_array.h"

enum { FIRST_SHIFT = 12, LEVEL_BITS = 4, LEVELS = 10, LEVEL_KEY_SHIFT = 40 };
_Static_assert(SMALLEST_INDEXED == 1 << FIRST_SHIFT, "every object fills a granule");

static struct {
    struct sparse granules;
    uint32_t levels_in_use;
    /* Entries are reused but never freed, so a reader can always look at one. */
    struct range_entry *live, *spare;
} objects;

void range_map_start(void) { objects = (__typeof__(objects)){0}; }

struct range_entry *range_map_first(void) {
    return objects.live;
}

static unsigned shift_of(unsigned level) { return FIRST_SHIFT + level * LEVEL_BITS; }

static uint64_t key_of(unsigned level, uintptr_t address) {
    return (uint64_t)level << LEVEL_KEY_SHIFT | address >> shift_of(level);
}

static bool claim_granules(struct address_range range, const struct range_entry *entry) {
    unsigned size_bits = 63 - (unsigned)__builtin_clzl(range.size);
    unsigned level = (unsigned)smaller((size_bits - FIRST_SHIFT) / LEVEL_BITS, LEVELS - 1);
    uintptr_t granule = (uintptr_t)1 << shift_of(level);
    STORE_RELEASE(objects.levels_in_use, objects.levels_in_use | 1U << level);
    for (uintptr_t at = round_up(range.start, granule); range_holds(range, at); at += granule) {
        uint64_t *word = sparse_make(&objects.granules, key_of(level, at));
        if (!word) return false;
        STORE_RELEASE(*word, (uintptr_t)entry);
    }
    return true;
}

struct range_entry *range_map_add(const struct object *object) {
    struct range_entry *entry = objects.spare ? objects.spare : arena_allocate(sizeof *entry);
    if (!entry) return NULL;
    objects.spare = entry->next;
    entry->object = *object;
    entry->settled_bytes = entry->untouched_bytes = 0;
    STORE_RELEASE(entry->version, entry->version + 1);
    entry->previous = NULL;
    entry->next = objects.live;
    if (objects.live) objects.live->previous = entry;
    objects.live = entry;
    if (claim_granules(object->range, entry)) return entry;
    range_map_remove(entry);
    return NULL;
}

void range_map_remove(struct range_entry *entry) {
    claim_granules(entry->object.range, NULL);
    STORE_RELAXED(entry->version, entry->version + 1);
    __atomic_thread_fence(__ATOMIC_RELEASE);
    *(entry->previous ? &entry->previous->next : &objects.live) = entry->next;
    if (entry->next) entry->next->previous = entry->previous;
    entry->next = objects.spare;
    objects.spare = entry;
}

static bool read_if_holding(const struct range_entry *entry, uintptr_t address,
                            struct object *out) {
    uint64_t version = LOAD_ACQUIRE(entry->version);
    *out = entry->object;
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    return version & 1 && LOAD_RELAXED(entry->version) == version &&
           range_holds(out->range, address);
}

static struct range_entry *search(uintptr_t address, struct object *out) {
    for (uint32_t levels = LOAD_ACQUIRE(objects.levels_in_use); levels; levels &= levels - 1) {
        uint64_t key = key_of((unsigned)__builtin_ctz(levels), address);
        for (uint64_t next = 0; next < 2; next++) {
            struct range_entry *entry = sparse_get(&objects.granules, key + next);
            if (entry && read_if_holding(entry, address, out)) return entry;
        }
    }
    return NULL;
}

struct range_entry *range_map_entry_at(uintptr_t address) {
    struct object unused;
    return search(address, &unused);
}

bool range_map_find(uintptr_t address, struct object *out) { return search(address, out) != NULL; }
