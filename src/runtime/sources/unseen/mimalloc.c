/* mimalloc reads the environment directly, and so is known by its data. Each thread starts with a
 * pointer to a constant empty heap, whose table of pages for small sizes names one empty page over
 * and over. The queues of pages follow that table. So it is from version 1.6 to 3.4. */
#include <string.h>
#include <sys/mman.h>

#include "runtime/sources/heap/heap.h"
#include "runtime/sources/unseen/detect.h"

enum { TABLE_WORDS = 128, WORDS_TO_SEARCH = 256, QUEUE_WORDS = 75 * 3, MAX_LOCALS = 4096 };

/* Its first word, or NULL. */
static const uintptr_t *find_table(const uintptr_t *empty_heap) {
    for (size_t i = 1, first = 0; i < WORDS_TO_SEARCH; i++) {
        if (!empty_heap[i] || empty_heap[i] != empty_heap[first]) first = i;
        if (i - first + 1 == TABLE_WORDS) return &empty_heap[first];
    }
    return NULL;
}

/* A constructor may have allocated already. `local` is the offset of the thread's pointer. */
static bool has_pages(os_module module, size_t local, const uintptr_t *empty_heap,
                      const uintptr_t *empty_table) {
    struct address_range locals = os_module_locals(os_module_address(module));
    if (!locals.size) return false;
    const uintptr_t *table =
        *(const uintptr_t **)(locals.start + local) + (empty_table - empty_heap);
    struct address_range range = {(uintptr_t)table, (TABLE_WORDS + QUEUE_WORDS) * sizeof *table};
    struct address_range empty = {(uintptr_t)empty_table, range.size};
    return !os_module_holds_range(module, range) || !os_module_holds_range(module, empty) ||
           memcmp(table, empty_table, range.size) != 0;
}

/* The last call must be a jump, so that another hook on mmap sees the true caller. */
static void *hook_mmap(void *wanted, size_t size, int protection, int flags, int fd, off_t offset) {
    static os_module reported;
    os_module module = os_module_at((uintptr_t)__builtin_return_address(0));
    if (module && module != LOAD_RELAXED(reported) && flags & MAP_ANONYMOUS && cairn_enter()) {
        STORE_RELAXED(reported, module);
        if (heap.group) detect_report(UNSEEN_MIMALLOC, module);
        cairn_leave();
    }
    __typeof__(mmap) *next = os_next_function("mmap");
    return next(wanted, size, protection, flags, fd, offset);
}

/* It maps no heap until its first block is asked for. */
static bool await_first_mapping(os_module module) {
    bool is_redirected = os_redirect_import(module, "mmap", (void *)hook_mmap);
    return os_redirect_import(module, "mmap64", (void *)hook_mmap) || is_redirected;
}

void mimalloc_watch(os_module module, bool is_starting) {
    if (os_module_function(module, "PyMem_Malloc")) return; /* CPython's own copy */
    struct address_range locals = os_module_initial_locals(module);
    struct address_range extent = os_module_extent(os_module_address(module));
    const size_t searched = WORDS_TO_SEARCH * sizeof(uintptr_t);
    for (size_t at = 0; at + sizeof(uintptr_t) <= smaller(locals.size, MAX_LOCALS * sizeof at);
         at += sizeof(uintptr_t)) {
        uintptr_t pointer = 0;
        memcpy(&pointer, (const void *)(locals.start + at), sizeof pointer);
        if (!range_holds(extent, pointer) || pointer % sizeof pointer ||
            !os_module_holds_range(module, (struct address_range){pointer, searched}))
            continue;
        const uintptr_t *empty_heap = (const uintptr_t *)pointer, *table = find_table(empty_heap);
        if (!table || !range_holds(extent, *table)) continue;
        if (os_module_holds_text(module, NULL, "mimalloc: ") &&
            ((!is_starting && has_pages(module, at, empty_heap, table)) ||
             !await_first_mapping(module)))
            detect_report(UNSEEN_MIMALLOC, module);
        return;
    }
}
