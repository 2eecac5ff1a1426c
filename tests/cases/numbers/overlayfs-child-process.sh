#!/bin/sh
# The profile is on overlayfs, as a container's own files are, and the program is a shell's child that runs for two
# seconds. All 200 of its allocations must be counted, as in a plain directory.
# needs: overlayfs
# shellcheck source=tests/cases/common.sh
. "$(dirname "$0")/../common.sh"
cat > case.c <<'END'
#include <stdlib.h>
#include <unistd.h>

void *volatile sink;

__attribute__((noipa)) void take_order(void) { sink = malloc(1000); }

int main(void) {
    for (int i = 0; i < 200; i++) {
        take_order();
        usleep(10000);
    }
    return 0;
}
END
cc -O2 -g -Wall -Wextra case.c -o case
# shellcheck disable=SC2016 # the inner shell expands it
on_overlay sh -ec '
    "$1" run --quiet -o profile -- sh -c "../case; true"
    "$1" export profile --format folded --metric alloc_count' sh "$cairn" > paths 2> log ||
    fail "expected a profile, got: $(tail -1 log)"
count=$(awk '/take_order/ { sum += $NF } END { print sum + 0 }' paths)
[ "$count" = 200 ] || fail "take_order has alloc_count $count, not 200"
