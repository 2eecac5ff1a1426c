#!/bin/sh
# Eight live threads have each used 6 MiB of stack; from glibc 2.42 no guard mapping sets those stacks apart. The
# resident split must give the 48 MiB to stacks, in a default run and with MEMCENTRIC.
# shellcheck source=tests/cases/common.sh
. "$(dirname "$0")/../common.sh"
cat > case.c <<'END'
#include <pthread.h>
#include <unistd.h>

enum { WORKERS = 8 };

static pthread_barrier_t all_deep;

static void *work(void *unused) {
    volatile char table[6 << 20];
    for (size_t i = 0; i < sizeof table; i += 1024) table[i] = 1;
    pthread_barrier_wait(&all_deep);
    while (table[0]) pause();
    return unused;
}

int main(void) {
    pthread_attr_t attributes;
    pthread_t worker;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 8 << 20);
    pthread_barrier_init(&all_deep, NULL, WORKERS + 1);
    for (int i = 0; i < WORKERS; i++)
        if (pthread_create(&worker, &attributes, work, NULL)) return 1;
    pthread_barrier_wait(&all_deep);
    return 0;
}
END
cc -O2 -g -Wall -Wextra -pthread case.c -o case
for event in MEMLEAK MEMCENTRIC; do
    "$cairn" run --quiet -e $event -o $event -- ./case 2> log || fail "status $?, not 0: $(head -1 log)"
    mib=$(query "report['resident']['end']['parts']['stacks'] >> 20" $event)
    { [ "$mib" -ge 46 ] && [ "$mib" -le 66 ]; } || fail "stacks take $mib MiB with $event, not about 48"
done
