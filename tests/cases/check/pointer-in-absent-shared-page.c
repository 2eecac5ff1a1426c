// The only pointers to two blocks lie in shared pages that are no longer resident: one was paged
// out to its file, the other dropped with MADV_DONTNEED. Both keep their contents, so both blocks
// are reachable.
// expect: store_in_file reachable_bytes 1000
// expect: store_in_shared_memory reachable_bytes 2000
// expect: real_leak lost_bytes 77
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define FRAME __attribute__((noipa))
enum { TABLE_SIZE = 1 << 20, SLOT = 9000 };
void *volatile sink;

FRAME void store_in_file(void **table) { table[SLOT] = malloc(1000); }
FRAME void store_in_shared_memory(void **table) { table[SLOT] = malloc(2000); }

FRAME void real_leak(void) {
    sink = malloc(77);
    sink = NULL;
}

int main(void) {
    int file = open("table", O_RDWR | O_CREAT | O_EXCL, 0600);
    if (file < 0 || unlink("table") || ftruncate(file, TABLE_SIZE)) return 1;
    void **in_file = mmap(NULL, TABLE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    void **in_memory =
        mmap(NULL, TABLE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (in_file == MAP_FAILED || in_memory == MAP_FAILED) return 1;

    store_in_file(in_file);
    if (msync(in_file, TABLE_SIZE, MS_SYNC)) return 1;
    madvise(in_file, TABLE_SIZE, MADV_PAGEOUT); // as memory pressure does; the kernel may decline
    store_in_shared_memory(in_memory);
    if (madvise(in_memory, TABLE_SIZE, MADV_DONTNEED)) return 1;
    real_leak();
    puts("2 tables filled");
    return 0;
}
