/* Describes its arenas, phases and markers through cairn.h. Usage: arenas SCENE [SEED] */
#include <cairn/cairn.h>
#include <string.h>

#include "../common/site.h"

enum { ARENA_BYTES = 1 << 20, SLOTS = 20000, STEPS = 200000 };

static char arenas[2][ARENA_BYTES];

SITE static void fill(char *arena, size_t count, size_t size) {
    for (size_t i = 0; i < count; i++) cairn_heap_allocated("ast", arena + i * size, size);
}

SITE static void parse(void) {
    fill(arenas[0], 1000, 100);
    fill(arenas[1], 10, 7);
    cairn_heap_allocated("strings", arenas[0], 5000);
    keep(NULL);
}

static void phases(void) {
    cairn_phase("parse");
    parse();
    void *block = keep(malloc(20 << 20));
    memset(block, 1, 20 << 20);
    usleep(150000);
    cairn_marker("parsed \"all\" \033[31m");
    free(keep(block));
    cairn_phase("emit");
    cairn_heap_freed_range("ast", arenas[0], ARENA_BYTES);
    fill(arenas[0], 3, 1000);
    cairn_heap_freed("ast", arenas[0]);
    cairn_heap_freed_all("strings");
    keep(malloc(4321));
    usleep(50000);
    cairn_phase(NULL);
}

/* Random calls, beside a plain model of what they should come to. */
static void model(unsigned seed) {
    static size_t sizes[SLOTS];
    size_t allocated = 0;
    size_t live = 0;
    size_t peak = 0;
    for (int step = 0; step < STEPS; step++) {
        size_t slot = (size_t)rand_r(&seed) % SLOTS;
        size_t count = step % 20000 == 19999 ? (size_t)rand_r(&seed) % (SLOTS - slot) + 1 : 1;
        if (count > 1) {
            cairn_heap_freed_range("model", &arenas[0][slot], count);
        } else if (sizes[slot]) {
            cairn_heap_freed("model", &arenas[0][slot]);
        } else {
            sizes[slot] = 1 + (size_t)rand_r(&seed) % 5000;
            cairn_heap_allocated("model", &arenas[0][slot], sizes[slot]);
            allocated += sizes[slot];
            live += sizes[slot];
            if (live > peak) peak = live;
            continue;
        }
        for (size_t i = slot; i < slot + count; sizes[i++] = 0) live -= sizes[i];
    }
    printf("%zu %zu %zu\n", allocated, live, peak);
}

static void past_limits(void) {
    char name[32];
    for (int i = 0; i < 100000; i++) {
        snprintf(name, sizeof name, "name %d", i);
        if (i < 200) cairn_heap_allocated(name, arenas[0], 1);
        cairn_marker(name);
    }
    cairn_heap_allocated("name 0", arenas[1], SIZE_MAX);
}

int main(int count, char **arguments) {
    CHECK(count >= 2);
    if (!strcmp(arguments[1], "phases")) phases();
    if (!strcmp(arguments[1], "model")) model((unsigned)strtoul(arguments[2], NULL, 10));
    if (!strcmp(arguments[1], "limits")) past_limits();
    return 0;
}
