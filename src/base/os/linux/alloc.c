#include "base/alloc.h"

#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef M_TRIM_THRESHOLD
enum { WORTH_HUGE_PAGES = 32 << 20, LARGEST_REUSED_BLOCK = 16 << 20, MAX_KEPT_FREE = 64 << 20 };

void alloc_expect_repeats(void) {
    mallopt(M_MMAP_THRESHOLD, LARGEST_REUSED_BLOCK);
    mallopt(M_TRIM_THRESHOLD, MAX_KEPT_FREE);
}

void alloc_expect(size_t size) {
    if (size < WORTH_HUGE_PAGES || !mallopt(M_MMAP_MAX, 0) || !mallopt(M_TRIM_THRESHOLD, -1))
        return;
    char *room = malloc(size);
    size_t offset = -(uintptr_t)room % (size_t)getpagesize();
    if (room) madvise(room + offset, size - offset, MADV_HUGEPAGE);
    free(room);
}
#else /* musl's malloc has no settings */
void alloc_expect_repeats(void) {}
void alloc_expect(size_t size) { (void)size; }
#endif
