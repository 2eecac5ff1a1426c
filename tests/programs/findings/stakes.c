/* stakes LOST HELD [same]: loses LOST bytes, and holds HELD bytes for a while. With `same`, one
 * line allocates both. */
#include <stdlib.h>
#include <string.h>

#define FRAME __attribute__((noinline))

static void *volatile seen;

FRAME static void lose(size_t size) { seen = memset(malloc(size), 1, size); }

FRAME static void hold(size_t size) { seen = memset(malloc(size), 2, size); }

int main(int argc, char **argv) {
    (argc > 3 ? hold : lose)(strtoul(argv[1], NULL, 10));
    hold(strtoul(argv[2], NULL, 10));
    free(seen);
    seen = NULL;
}
