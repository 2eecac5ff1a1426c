#include "runtime/base/arena.h"

#include <string.h>

#include "runtime/base/counters.h"

enum { SMALLEST_CHUNK = 512 << 10, LARGEST_CHUNK = 16 << 20, HUGE_PAGES_FROM = 2 << 20 };

struct chunk {
    struct chunk *next;
    size_t size, used;
};

struct arena {
    struct chunk *all, *current;
    size_t mapped;
};

static struct arena own, inherited;

/* The chunk's byte at `aligned_at`, unless that is SIZE_MAX, starts a huge page. */
static struct chunk *add_chunk(struct arena *arena, size_t size, size_t aligned_at) {
    size = round_up(size, os_page_size());
    struct chunk *chunk = NULL;
    if (os_can_spare(size))
        chunk = aligned_at == SIZE_MAX ? os_map(size) : os_map_aligned(size, aligned_at);
    if (chunk && aligned_at == 0) os_use_huge_pages(chunk, size, false);
    counter_add(chunk ? COUNTER_MEMORY_SEGMENTS : COUNTER_MEMORY_FAILURES, 1);
    if (!chunk) return NULL;
    counter_add(COUNTER_MEMORY_BYTES, size);
    FETCH_ADD(arena->mapped, size);
    *chunk = (struct chunk){.next = LOAD_RELAXED(arena->all), .size = size, .used = CACHE_LINE};
    while (!COMPARE_SWAP(arena->all, chunk->next, chunk)) {
    }
    return chunk;
}

static void *take(struct chunk *chunk, size_t size) {
    size_t alignment = size < CACHE_LINE ? 16 : CACHE_LINE;
    for (size_t used = LOAD_RELAXED(chunk->used);;) {
        size_t start = round_up(used, alignment);
        size_t end = round_up(start + size, alignment);
        if (end > chunk->size) return NULL;
        if (COMPARE_SWAP(chunk->used, used, end)) return (char *)chunk + start;
    }
}

static void *allocate(struct arena *arena, size_t size) {
    if (size > SIZE_MAX / 2) return NULL;
    for (;;) {
        struct chunk *chunk = LOAD_ACQUIRE(arena->current);
        void *piece = chunk ? take(chunk, size) : NULL;
        if (piece) return piece;
        size_t mapped = LOAD_RELAXED(arena->mapped);
        size_t chunk_size = smaller(SMALLEST_CHUNK + mapped / 4, LARGEST_CHUNK);
        /* A large tree is walked at random, and would miss the TLB at every step. */
        bool huge = arena == &own && mapped >= HUGE_PAGES_FROM;
        if (huge) chunk_size = round_up(chunk_size, OS_HUGE_PAGE);
        bool alone = size > chunk_size / 2;
        chunk =
            add_chunk(arena, alone ? size + CACHE_LINE : chunk_size, huge && !alone ? 0 : SIZE_MAX);
        if (!chunk) return NULL;
        if (alone) return take(chunk, size);
        STORE_RELEASE(arena->current, chunk);
    }
}

void *arena_allocate(size_t size) { return allocate(&own, size); }
void *arena_allocate_inherited(size_t size) { return allocate(&inherited, size); }

void *arena_allocate_inherited_aligned(size_t size) {
    struct chunk *chunk = add_chunk(&inherited, os_page_size() + size, os_page_size());
    return chunk ? (char *)chunk + os_page_size() : NULL;
}

void *arena_grow(void *old, size_t old_size, size_t size) {
    void *piece = arena_allocate(size);
    if (piece && old_size) {
        memcpy(piece, old, old_size);
        os_discard(old, old_size);
    }
    return piece;
}

void *arena_make_room(void *items, size_t count, size_t *capacity, size_t item_size) {
    if (count < *capacity) return items;
    size_t room = 2 * count + 64;
    items = arena_grow(items, count * item_size, room * item_size);
    if (items) *capacity = room;
    return items;
}

size_t arena_mapped_bytes(void) {
    return LOAD_RELAXED(own.mapped) + LOAD_RELAXED(inherited.mapped);
}

void arena_restart_after_fork(void) {
    for (struct chunk *chunk = own.all, *next; chunk; chunk = next) {
        next = chunk->next;
        os_unmap(chunk, chunk->size);
    }
    own = (struct arena){0};
}

void arena_each_range(void (*visit)(void *context, struct address_range range), void *context) {
    struct chunk *lists[] = {LOAD_ACQUIRE(own.all), LOAD_ACQUIRE(inherited.all)};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (struct chunk *chunk = lists[i]; chunk; chunk = chunk->next)
            visit(context, (struct address_range){(uintptr_t)chunk, chunk->size});
}
