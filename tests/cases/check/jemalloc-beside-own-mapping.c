// Under jemalloc, the program's own MAP_NORESERVE tables lie next to the allocator's mappings, and
// the kernel merges them. The blocks that the tables point to are reachable.
// link: -Wl,--no-as-needed -ljemalloc
// expect: fill_table leaked_count 80
// expect: fill_table lost_count 0
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#define FRAME __attribute__((noipa))
void **tables[8];

FRAME void fill_table(void **table) {
    for (int i = 0; i < 10; i++) table[i] = malloc(300000);
}

int main(void) {
    for (int i = 0; i < 8; i++) {
        tables[i] = mmap(NULL, 2 << 20, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (tables[i] == MAP_FAILED) return 1;
        fill_table(tables[i]);
    }
    puts("8 tables filled");
    return 0;
}
