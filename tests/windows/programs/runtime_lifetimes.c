/* Blocks that live on either side of 1,000 allocations, and buffers that grow in both ways. */
#include <string.h>

#include "site.h"

SITE void pass_time(int allocations) {
    while (allocations--) free(keep(malloc(32)));
}

SITE void hold(int allocations) {
    void *block = keep(malloc(40));
    pass_time(allocations);
    free(block);
    keep(NULL);
}

SITE void by_realloc(void) {
    char *buffer = keep(malloc(16));
    for (size_t size = 16; size < 4096; size *= 2) buffer = keep(realloc(buffer, 2 * size));
    free(buffer);
}

SITE void by_copying(void) {
    char *buffer = NULL;
    for (volatile size_t size = 16; size <= 8192; size *= 2) {
        char *larger = keep(malloc(size));
        if (buffer) memcpy(larger, buffer, size / 2);
        free(buffer);
        buffer = larger;
    }
    free(buffer);
}

int main(void) {
    hold(1000);
    hold(1001);
    by_realloc();
    by_copying();
    return 0;
}
