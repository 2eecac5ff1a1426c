/* Loses a table with its rows and their names, and two plain blocks; and keeps a cache. */
#include <stdlib.h>

#define FRAME __attribute__((noinline))
#ifndef CELLS
#define CELLS (1 << 19)
#endif
enum { ROWS = 4 };

struct row {
    char *name;
    char cells[CELLS];
};

static void *volatile sink;
static void *volatile cache;

FRAME static char *make_name(void) { return sink = calloc(1, 10); }

FRAME static struct row *make_row(void) {
    struct row *row = sink = calloc(1, sizeof *row);
    row->name = make_name();
    return row;
}

FRAME static void make_table(void) {
    struct row *volatile *table = sink = calloc(ROWS, sizeof *table);
    for (int i = 0; i < ROWS; i++) table[i] = make_row();
}

FRAME static void lose_buffer(void) { sink = calloc(1, 300000); }
FRAME static void lose_name(void) { sink = make_name(); }
FRAME static void fill_cache(void) { cache = calloc(1, 7000); }

FRAME static void scrub_stack(void) {
    volatile char area[16384];
    for (size_t i = 0; i < sizeof area; i++) area[i] = 0;
}

int main(void) {
    make_table();
    lose_buffer();
    lose_name();
    fill_cache();
    sink = NULL;
    scrub_stack();
    return 0;
}
