/* Allocates two blocks of each kind on each of 32,768 call paths, too many to time them all. */
#include <stdio.h>
#include <stdlib.h>

#define FRAME __attribute__((noinline, noipa))

enum { DEPTH = 15, BLOCKS = 2 << DEPTH };

static void *volatile kept[BLOCKS];
static void *volatile passing;
static volatile int count;

FRAME static void brief(void) { passing = malloc(24); }
FRAME static void lasting(void) { kept[count++] = malloc(24); }

FRAME static void branch(int depth) {
    if (depth) {
        branch(depth - 1);
        branch(depth - 1);
    } else {
        brief();
        lasting();
        free(passing);
    }
    __asm__ volatile("");
}

int main(void) {
    for (volatile int round = 0; round < 2; round++) branch(DEPTH);
    for (int i = 0; i < 2000; i++) free(passing = malloc(8));
    for (int i = 0; i < BLOCKS; i++) free(kept[i]);
    printf("{\"brief\": %d, \"lasting\": %d}\n", BLOCKS, BLOCKS);
    return 0;
}
