#include "runtime/sources/heap/clearing.h"

#include "runtime/os/space.h"
#include "runtime/sources/heap/heap_pages.h"
#include "runtime/sources/heap/library_blocks.h"

enum { ALWAYS_CLEARED = 4 << 10, THOROUGHLY_CLEARED = 1 << 20 };

typedef uint64_t any_word __attribute__((may_alias, aligned(1)));

struct clearing clearing;
static size_t (*library_usable_size)(void *block);
static void *plain_malloc;
static void *const volatile *malloc_hook;
static struct address_range system_library;
static bool has_pattern;

void clearing_notice_pattern(void) {
    STORE_RELAXED(has_pattern, true);
    STORE_RELAXED(clearing.inline_below, 0);
    STORE_RELAXED(clearing.chunks_below, 0);
}

/* Its malloc_usable_size aborts while it starts, and clearing would change what it reports. */
static bool allocator_is_sanitizer(void) {
    os_module allocator = os_module_at(heap.allocator.start);
    return allocator && os_module_function(allocator, "__sanitizer_set_report_path");
}

void clearing_start(void) {
    if (!heap.allocator_is_system && allocator_is_sanitizer()) return;
    os_module system = os_system_library();
    clearing.fill = os_module_function(system, "memset");
    malloc_hook = os_system_malloc_hook();
    if (os_system_heap_has_chunks())
        system_library = os_module_extent((uintptr_t)os_module_function(system, "exit"));
    if (!heap.allocator_is_system) {
        library_usable_size =
            os_module_function(os_module_at(heap.allocator.start), "malloc_usable_size");
        plain_malloc = os_next_function("malloc");
        library_blocks_start();
        heap_pages_expect_many();
    }
    clearing.is_on = clearing.fill != NULL;
    if (!clearing.is_on || !heap.has_chunks || malloc_hook || has_pattern ||
        os_system_malloc_fills_blocks())
        return;
    clearing.inline_below = CLEARING_MAX_INLINE + 1;
    clearing.chunks_below = CLEARING_MAX_CHUNK + 1;
}

/* A hook's blocks have headers and tails of its own, and a tagged block's header another tag. */
static bool has_header(const struct entry_point *entry, const void *block) {
    return range_holds(system_library, (uintptr_t)entry->next) && !(malloc_hook && *malloc_hook) &&
           arch_untagged((uintptr_t)block) == (uintptr_t)block;
}

/* 0 if the allocator does not say. */
static size_t usable_size(const struct entry_point *entry, void *block, size_t size) {
    if (library_usable_size && range_holds(heap.allocator, (uintptr_t)entry->next))
        return library_usable_size(block);
    if (heap.allocator_is_system && !heap.has_chunks) return size; /* as musl grants no more */
    return has_header(entry, block)
               ? glibc_usable_size((uintptr_t)block, clearing_header_of(block), size)
               : 0;
}

size_t clearing_size_to_keep(const struct entry_point *entry, void *block, struct block record) {
    size_t usable = clearing.is_on && record.site ? usable_size(entry, block, record.size) : 0;
    return usable ? larger(usable, record.size) : SIZE_MAX;
}

/* Zeros, or a fill pattern. */
static bool is_uniform(const unsigned char *start, size_t size) {
    uint64_t pattern = *start * (UINT64_MAX / UINT8_MAX);
    size_t at = 0;
    for (; at + sizeof pattern <= size; at += sizeof pattern)
        if (*(const any_word *)(start + at) != pattern) return false;
    for (; at < size; at++)
        if (start[at] != *start) return false;
    return true;
}

/* The pages of the two headers have memory; they are 0 if there are none. */
static void clear_range(uintptr_t at, uintptr_t end, uintptr_t header, uintptr_t next_header) {
    size_t page_size = os_page_size();
    for (size_t size; at < end; at += size) {
        size = smaller(end, (at | (page_size - 1)) + 1) - at;
        bool may_read = (at ^ header) < page_size || (at ^ next_header) < page_size ||
                        heap_pages_may_read((struct address_range){at, size}, end);
        if (may_read && !is_uniform((const unsigned char *)at, size))
            clearing.fill((void *)at, 0, size);
    }
}

static bool is_plain(const struct entry_point *entry) {
    return entry->next == plain_malloc || entry->shape == MAY_THROW || entry->shape == COPIES;
}

/* The usual case, without the general one's many branches. */
ALWAYS_INLINE bool clear_small(uintptr_t start, size_t usable) {
    uintptr_t end = start + usable;
    if (!usable || (start | usable) % sizeof(uint64_t) || (start ^ (end - 1)) >= ARCH_SMALLEST_PAGE)
        return false;
    if (!heap_pages_may_read((struct address_range){start, usable}, end)) return true;
    const any_word *words = (const any_word *)start;
    uint64_t found = words[0];
    if ((uint8_t)found && (uint8_t)found == found >> 56) return false; /* perhaps a fill pattern */
    for (size_t i = 1; !found && i < usable / sizeof *words; i++) found = words[i];
    if (found) clearing.fill((void *)start, 0, usable);
    return true;
}

bool clearing_clear_plain(void *block, size_t size) {
    if (!library_usable_size || !clearing.is_on || size < sizeof(uint64_t)) return false;
    size_t usable = larger(library_usable_size(block), size);
    library_blocks_learn(arch_untagged((uintptr_t)block), size, usable, true);
    return clear_small((uintptr_t)block, usable);
}

void clearing_clear(const struct entry_point *entry, void *block, size_t kept, size_t size,
                    bool thoroughly) {
    if (!clearing.is_on) return;
    size_t usable = larger(usable_size(entry, block, size), size);
    uintptr_t start = (uintptr_t)block;
    if (!heap.allocator_is_system)
        library_blocks_learn(arch_untagged(start), size, usable, is_plain(entry));
    uintptr_t header = 0;
    uintptr_t next_header = 0;
    if (has_header(entry, block)) {
        bool is_mapped = clearing_header_of(block) & GLIBC_CHUNK_MAPPED_ALONE;
        if (is_mapped && kept < size) return; /* what is new in it is fresh from the kernel */
        header = start - GLIBC_CHUNK_HEADER;
        next_header = is_mapped ? 0 : start + usable;
    }
    /* A fill pattern ends at the size asked for, so the tail is judged on its own. */
    size_t limit = thoroughly ? THOROUGHLY_CLEARED : ALWAYS_CLEARED;
    if (kept < size)
        clear_range(start + kept, start + smaller(size, kept + limit), header, next_header);
    size_t tail = entry->shape == EXPANDS ? smaller(larger(kept, size), usable) : size;
    clear_range(start + tail, start + smaller(usable, tail + limit), header, next_header);
}
