/* placed serial|parallel|interleaved: initialises an array on two pinned threads, and prints how
 * many of its pages the kernel has on each node. */
#include <linux/mempolicy.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "../programs/common/site.h"

enum { PAGE = 4096, PAGES = 1024 };

SITE static char *alloc_array(void) {
    char *array = keep(aligned_alloc(PAGE, (size_t)PAGES * PAGE));
    /* This also makes the array a mapping of its own, with its own line in numa_maps. */
    CHECK(array && madvise(array, (size_t)PAGES * PAGE, MADV_NOHUGEPAGE) == 0);
    return array;
}

SITE static void initialise(char *array, int in_parallel) {
#pragma omp parallel for schedule(static) if (in_parallel)
    for (size_t page = 0; page < PAGES; page++) array[page * PAGE] = 1;
}

int main(int count, char **words) {
    CHECK(count == 2);
    char *array = alloc_array();
    unsigned long both_nodes = 3;
    if (strcmp(words[1], "interleaved") == 0)
        CHECK(syscall(SYS_mbind, array, (size_t)PAGES * PAGE, MPOL_INTERLEAVE, &both_nodes, 8, 0) ==
              0);
    initialise(array, strcmp(words[1], "parallel") == 0);
    FILE *maps = fopen("/proc/self/numa_maps", "r");
    CHECK(maps);
    for (char line[512]; fgets(line, sizeof line, maps);)
        if (strtoul(line, NULL, 16) == (unsigned long)array) fputs(line, stdout);
    return fclose(maps);
}
