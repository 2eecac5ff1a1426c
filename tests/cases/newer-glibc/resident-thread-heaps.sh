#!/bin/sh
# A worker frees 200 MB, which glibc keeps in that thread's heaps; from glibc 2.37 those are mapped with other flags.
# The resident split must give the memory to the allocator: at exit, with MEMCENTRIC, and for a process that is killed.
# shellcheck source=tests/cases/common.sh
. "$(dirname "$0")/../common.sh"
cat > case.c <<'END'
#include <pthread.h>
#include <signal.h>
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

int main(int argc, char **argv) {
    pthread_t worker;
    if (pthread_create(&worker, NULL, load_and_drop, NULL)) return 1;
    pthread_join(worker, NULL);
    if (argc > 1 && strcmp(argv[1], "killed") == 0) {
        while (access("seen", F_OK) != 0) usleep(10000);
        raise(SIGKILL);
    }
    return 0;
}
END
cc -O2 -g -Wall -Wextra -pthread case.c -o case
"$cairn" run --quiet -o default -- ./case
"$cairn" run --quiet -e MEMCENTRIC -o memcentric -- ./case 2> log || fail "status $?, not 0: $(head -1 log)"
allocator="report['resident']['end']['parts']['allocator']"
"$cairn" run --quiet -o killed -- ./case killed 2> log &
# The program waits until the launcher has measured it with its heap at full size, and mostly free.
for _ in $(seq 300); do
    [ "$(query "$allocator >= 180000000" killed 2> /dev/null)" != True ] || break
    sleep 0.2
done
touch seen
wait $! 2> /dev/null || true
for run in default memcentric killed; do
    held=$(query "$allocator" $run)
    { [ "$held" -ge 180000000 ] && [ "$held" -le 220000000 ]; } ||
        fail "the allocator holds $held bytes in the $run run, not about 200000000"
done
