/* An allocator to preload, whose pointers have a tag in their top byte. It never reuses memory, and
 * is for one thread. */
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "../programs/common/site.h"

enum { GRANULE = 16, HEAP_SIZE = 64 << 20 };

static char *unused;
static uintptr_t count;

void *malloc(size_t size) {
    if (!unused) {
        CHECK(prctl(PR_SET_TAGGED_ADDR_CTRL, PR_TAGGED_ADDR_ENABLE, 0, 0, 0) == 0);
        unused = mmap(NULL, HEAP_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    }
    char *header = (char *)((uintptr_t)unused | (1 + count++ % 255) << 56);
    unused += (size / GRANULE + 3) * GRANULE;
    *(size_t *)header = size;
    return header + GRANULE;
}

void *calloc(size_t n, size_t size) { return malloc(n * size); }
void free(void *block) { (void)block; }

void *realloc(void *block, size_t size) {
    size_t old_size = block ? *(size_t *)((char *)block - GRANULE) : 0;
    return memcpy(malloc(size), block, old_size < size ? old_size : size);
}
