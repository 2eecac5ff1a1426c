#!/bin/sh
# A suite runs four tests that each peak at 10 MiB. A peak budget holds for each process and not for their
# sum, so 12 MiB passes and 8 MiB fails, in `cairn run` and in `cairn check` alike.
# shellcheck source=tests/cases/common.sh
. "$(dirname "$0")/../common.sh"
cat > case.c <<'END'
#include <stdlib.h>
void *volatile buffer;

int main(void) {
    buffer = malloc(10 << 20);
    free(buffer);
    return 0;
}
END
cc -O2 -g case.c -o unit_test
echo 'for i in 1 2 3 4; do ./unit_test; done' > suite.sh
expect() { # BUDGET RUN_STATUS CHECK_STATUS
    run=0; "$cairn" run --quiet --max peak_bytes="$1" -o "$1" -- sh suite.sh 2> out || run=$?
    check=0; "$cairn" check "$1" --max peak_bytes="$1" > out 2>&1 || check=$?
    [ "$run $check" = "$2 $3" ] || fail "with a budget of $1, run and check gave $run and $check, not $2 and $3"
}
expect 8MiB 23 1
expect 12MiB 0 0
