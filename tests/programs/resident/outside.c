/* Takes SIZE bytes of memory in the way that its argument names. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cairn/cairn.h"

enum { SIZE = 32 << 20, PIECE = 64 << 10, PAGE = 4096 };

static void *volatile sink;
static char array[SIZE];

static void *touch(void *start, size_t size) {
    for (size_t i = 0; i < size; i += PAGE) ((volatile char *)start)[i] = 1;
    return start;
}

__attribute__((noinline)) static void *map_pool(size_t size) {
    return touch(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
                 size);
}

static void *map_file(void) {
    int fd = open("data", O_RDWR | O_CREAT, 0600);
    if (ftruncate(fd, SIZE) != 0) abort();
    return touch(mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0), SIZE);
}

static void unmap_in_pieces(char *pool) {
    for (size_t at = 0; at < SIZE; at += PIECE) munmap(pool + at, PIECE);
}

/* A list of blocks, all freed but perhaps the highest, which keeps the heap from shrinking. */
static void churn(size_t size, int keeps_last) {
    void **list = NULL;
    for (size_t i = 0; i < SIZE / size; i++) {
        void **node = touch(malloc(size), size);
        *node = list;
        list = node;
    }
    if (keeps_last) sink = malloc(size);
    while (list) {
        void **next = *list;
        free(list);
        list = next;
    }
    munmap(map_pool(2 << 20), 2 << 20);
}

/* Tiny blocks that each keep a page or more resident. */
static void align_blocks(size_t alignment, size_t count) {
    for (void *block; count-- && posix_memalign(&block, alignment, 64) == 0;)
        sink = touch(block, 64);
}

static void shrink_blocks(size_t count) {
    while (count--) sink = realloc(sink = malloc(4 * PIECE), 64);
}

/* Far more is allocated than is ever held. */
static void turn_over(void) {
    for (size_t i = 0; i < SIZE / PIECE * 3 / 2; i++) free(sink = malloc(PIECE));
}

static int is_child(void) {
    if (!fork()) return 1;
    wait(NULL);
    return 0;
}

int main(int count, char **arguments) {
    const char *way = count > 1 ? arguments[1] : "";
#define IS(name) (strcmp(way, name) == 0)
    if (!IS("no-heap")) free(sink = malloc(100));
    if (IS("kept") || IS("no-heap")) map_pool(SIZE);
    if (IS("unmapped")) munmap(map_pool(SIZE), SIZE);
    if (IS("pieces")) unmap_in_pieces(map_pool(SIZE));
    if (IS("advised")) madvise(map_pool(SIZE), SIZE, MADV_DONTNEED);
    if (IS("child") && is_child()) map_pool(SIZE);
    if (IS("child-unmapped") && is_child()) munmap(map_pool(SIZE), SIZE);
    if (IS("exec") && map_pool(SIZE)) execlp("true", "true", NULL);
    if (IS("static")) touch(array, SIZE);
    if (IS("sbrk")) touch(sbrk(SIZE), SIZE);
    if (IS("sbrk-busy") && touch(sbrk(SIZE), SIZE)) turn_over();
    if (IS("beside-block") && map_pool(SIZE / 2)) {
        turn_over();
        align_blocks(4 * PIECE, 1);
        map_pool(SIZE / 2);
    }

    if (IS("small")) map_pool(1 << 20);
    if (IS("untouched")) sink = mmap(NULL, SIZE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (IS("file")) map_file();
    if (IS("file-unmapped")) munmap(map_file(), SIZE);
    if (IS("mostly-heap") && map_pool(SIZE / 2)) sink = touch(malloc(SIZE), SIZE);
    if (IS("large-blocks"))
        for (size_t i = 0; i < SIZE / (4 * PIECE); i++) sink = touch(malloc(4 * PIECE), 4 * PIECE);
    if (IS("inherited") && (sink = touch(malloc(SIZE), SIZE)) && is_child()) free(malloc(1));
    if (IS("free-in-heap")) churn(1000, 1);
    if (IS("trimmed")) churn(1000, 0);
    if (IS("page-aligned")) align_blocks(PAGE, SIZE / PAGE);
    if (IS("mapped-aligned")) align_blocks(4 * PIECE, SIZE / PAGE / 3);
    if (IS("shrunk")) shrink_blocks(SIZE / PAGE / 2);
    if (IS("sbrk-returned") && touch(sbrk(PIECE), PIECE) && sbrk(-PIECE)) churn(1000, 1);
    if (IS("described")) {
        void *pool = map_pool(SIZE);
        cairn_heap_allocated("pool", pool, SIZE);
    }
    if (count > 2) usleep(600000); /* for the launcher to measure it too */
    return 0;
}
