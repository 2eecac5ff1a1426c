/* spikes [exec]: a level cache beside brief buffers of 6 MiB, one of 8 MiB, and one of 1 MiB that
 * is held about half of the time. With `exec`, it then runs itself again. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FRAME __attribute__((noinline))

enum { MIB = 1 << 20, ROUNDS = 60 };

void *volatile cache[16], *volatile buffer;

FRAME void fill_cache(void) {
    for (int i = 0; i < 16; i++) cache[i] = memset(malloc(MIB), 1, MIB);
}

FRAME void brief_buffer(size_t size) {
    buffer = malloc(size);
    free(buffer);
    buffer = NULL;
}

FRAME void held_buffer(void) {
    buffer = malloc(MIB);
    usleep(5000);
    free(buffer);
    buffer = NULL;
}

int main(int argc, char **argv) {
    fill_cache();
    for (int i = 0; i < ROUNDS; i++) {
        if (i % 20 == 10) brief_buffer(i == 30 ? 8 * MIB : 6 * MIB);
        held_buffer();
        usleep(5000);
    }
    if (argc > 1) execl(argv[0], argv[0], (char *)NULL);
    return 0;
}
