#!/bin/sh
# A worker fills several of its arena's 64 MiB heaps, and frees all but the last block. malloc_trim would return nearly
# all of that memory, as a native run measures, and the trimmable figure must agree to within a fifth.
# shellcheck source=tests/cases/common.sh
. "$(dirname "$0")/../common.sh"
cat > case.c <<'END'
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BLOCKS = 200000, BLOCK_SIZE = 1000 };

static void *volatile blocks[BLOCKS];

static void *load_and_drop(void *unused) {
    for (int i = 0; i < BLOCKS; i++) blocks[i] = memset(malloc(BLOCK_SIZE), 1, BLOCK_SIZE);
    for (int i = 0; i < BLOCKS - 1; i++) free(blocks[i]);
    return unused;
}

static long resident_bytes(void) {
    long pages = 0;
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file || fscanf(file, "%*d %ld", &pages) != 1) exit(1);
    fclose(file);
    return pages * sysconf(_SC_PAGESIZE);
}

int main(int argc, char **argv) {
    pthread_t worker;
    if (pthread_create(&worker, NULL, load_and_drop, NULL)) return 1;
    pthread_join(worker, NULL);
    if (argc > 1 && strcmp(argv[1], "trim") == 0) {
        long before = resident_bytes();
        malloc_trim(0);
        printf("%ld\n", before - resident_bytes());
    }
    return 0;
}
END
cc -O2 -g -Wall -Wextra -pthread case.c -o case
returned=$(./case trim)
"$cairn" run --quiet -e MEMCENTRIC -o profile -- ./case 2> log || fail "status $?, not 0: $(head -1 log)"
trimmable=$(query "max(report['totals']['trimmable_bytes'], report['resident']['end']['free']['trimmable'])" profile)
{ [ "$trimmable" -ge $((returned * 4 / 5)) ] && [ "$trimmable" -le $((returned * 6 / 5)) ]; } ||
    fail "$trimmable bytes are called trimmable, but malloc_trim returns $returned"
