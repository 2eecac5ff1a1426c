#include "runtime/sources/heap/heap_pages.h"

#include "runtime/base/arena.h"
#include "runtime/os/space.h"
#include "runtime/sources/heap/blocks.h"

enum {
    WINDOW_PAGES = 32,
    FEW_WINDOWS = 1 << 11,
    MANY_WINDOWS = 1 << 15,
    ABSENT_PAGES = 1 << 9,
    PROTECTED_WORDS = 1 << 10
};

/* Caches, in which a collision or a race costs only a system call. Each word has a number in its
 * high half. In its low half a window has a bit for each page that was seen to have memory, and an
 * absent page the bytes that were allocated from it. */
static uint64_t few_windows[FEW_WINDOWS] SPARSE;
static uint64_t *many_windows;
static uint64_t absent[ABSENT_PAGES] SPARSE;
/* A bit for each page that may be protected. A freed coroutine stack often keeps its guard. */
static uint64_t protected_pages[PROTECTED_WORDS] SPARSE;
static bool has_protected_pages;

void heap_pages_expect_many(void) {
    many_windows = arena_allocate_inherited(MANY_WINDOWS * sizeof *many_windows);
}

static uint64_t *word_of_window(uintptr_t window) {
    return many_windows ? &many_windows[window % MANY_WINDOWS] : &few_windows[window % FEW_WINDOWS];
}

static uint32_t cached(const uint64_t *word, uintptr_t number) {
    uint64_t found = LOAD_RELAXED(*word);
    return found >> 32 == (uint32_t)number ? (uint32_t)found : 0;
}

static void remember(uint64_t *word, uintptr_t number, uint32_t value) {
    STORE_RELAXED(*word, (uint64_t)number << 32 | value);
}

static uintptr_t page_of(uintptr_t address) {
    bool is_fixed = ARCH_SMALLEST_PAGE == ARCH_LARGEST_PAGE;
    return address >> __builtin_ctzll(is_fixed ? ARCH_SMALLEST_PAGE : os_page_size());
}

static uint64_t *protection_word(uintptr_t page) {
    return &protected_pages[page / 64 % PROTECTED_WORDS];
}

void heap_pages_notice_protection(struct address_range pages) {
    enum { MAX_PAGES = 256 };
    if (!pages.size || pages.start >> ARCH_ADDRESS_BITS || !blocks_entry_at(pages.start)) return;
    uintptr_t first = page_of(pages.start);
    for (uintptr_t page = first; page - first < smaller(page_of(pages.size), MAX_PAGES); page++)
        __atomic_fetch_or(protection_word(page), (uint64_t)1 << page % 64, __ATOMIC_RELAXED);
    STORE_RELAXED(has_protected_pages, true);
}

/* A page that is handed out again and again, and never touched, is not worth asking about. */
static bool is_recycled(uintptr_t page, size_t size) {
    uint64_t *word = &absent[page % ABSENT_PAGES];
    uint32_t allocated = cached(word, page) + (uint32_t)size;
    remember(word, page, allocated);
    return allocated > 4 * os_page_size();
}

NOINLINE static bool ask(uintptr_t page, size_t size, uintptr_t last_page) {
    uintptr_t window = page / WINDOW_PAGES;
    size_t count = smaller(last_page - page + 1, WINDOW_PAGES - page % WINDOW_PAGES);
    uint32_t found = os_resident_pages(page * os_page_size(), count);
    found =
        (found & UINT32_MAX >> (WINDOW_PAGES - count)) | (!(found & 1) && is_recycled(page, size));
    uint64_t *word = word_of_window(window);
    remember(word, window, cached(word, window) | found << page % WINDOW_PAGES);
    return found & 1;
}

bool heap_pages_may_read(struct address_range part, uintptr_t end) {
    uintptr_t page = page_of(arch_untagged(part.start));
    uintptr_t window = page / WINDOW_PAGES;
    if (UNLIKELY(LOAD_RELAXED(has_protected_pages)) && part.size == os_page_size() &&
        LOAD_RELAXED(*protection_word(page)) >> page % 64 & 1)
        return false;
    return cached(word_of_window(window), window) >> page % WINDOW_PAGES & 1 ||
           ask(page, part.size, page_of(arch_untagged(end) - 1));
}
