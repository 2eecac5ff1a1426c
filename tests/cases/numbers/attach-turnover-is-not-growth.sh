#!/bin/sh
# cairn attaches to a full cache whose entries are replaced one by one, so that the heap's size never changes. That must
# give no GROWING finding. The same program does get one when it forgets to free the old entries.
# needs: the right to attach
# wall-clock: growth is judged by readings over time
# shellcheck source=tests/cases/common.sh
. "$(dirname "$0")/../common.sh"
cat > case.c <<'END'
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ENTRIES = 20000 };

void *volatile cache[ENTRIES];

int main(int argc, char **argv) {
    if (argc != 2) return 1;
    int leaking = strcmp(argv[1], "leaking") == 0;
    for (int i = 0; i < ENTRIES; i++) cache[i] = malloc(1000);
    close(creat(argv[1], 0600));
    for (int i = 0; i < ENTRIES; i++) {
        if (!leaking) free(cache[i]);
        cache[i] = malloc(1000);
        usleep(2000);
    }
    return 0;
}
END
cc -O2 -g -Wall -Wextra case.c -o case
# watch MODE: starts the program in that mode, and attaches to it for eight seconds once its heap is full.
watch() {
    ./case "$1" &
    program=$!
    until [ -e "$1" ]; do sleep 0.1; done
    "$cairn" attach -d 8s -o "$1.profile" $program 2> "$1.log" || touch "$1.failed"
    kill $program
    wait $program 2> /dev/null || true
}
watch steady &
watch leaking &
wait
growing="sum(each['kind'] == 'GROWING' for finding in report['findings'] for each in [finding, *finding['also']])"
for mode in steady leaking; do [ ! -e $mode.failed ] || fail "expected to attach, got: $(head -1 $mode.log)"; done
count=$(query "$growing" leaking.profile)
[ "$count" -ge 1 ] || fail "$count GROWING findings for a heap that grows, not at least 1"
count=$(query "$growing" steady.profile)
[ "$count" = 0 ] || fail "$count GROWING findings for a heap of constant size, not 0"
