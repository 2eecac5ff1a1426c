#!/bin/sh
# Under mpirun, rank 1 loses memory, and rank 0, which is clean, ends last. The job's JUnit file must hold
# a failure. When no rank loses anything, it must hold none.
# needs: mpirun.mpich
# shellcheck source=tests/cases/common.sh
. "$(dirname "$0")/../common.sh"
cat > case.c <<'END'
#include <stdlib.h>
#include <unistd.h>
void *volatile sink;

int main(int argc, char **argv) {
    int rank = atoi(getenv("PMI_RANK"));
    if (argc > 1 && rank == atoi(argv[1])) sink = malloc(10000);
    sink = NULL;
    if (rank == 0) sleep(2);
    return 0;
}
END
cc -O2 -g case.c -o case
failures() {
    python3 -c 'import sys, xml.etree.ElementTree as xml
print(sum(element.tag in ("failure", "error") for element in xml.parse(sys.argv[1]).iter()))' "$1" 2> /dev/null ||
        echo unreadable
}
mpirun.mpich -n 2 "$cairn" run --quiet -o clean --junit clean.xml -- ./case > out 2>&1 ||
    fail "status $?, not 0, from the clean job"
got=$(failures clean.xml)
[ "$got" = 0 ] || fail "failures in the clean job's JUnit file: $got, not 0"
if mpirun.mpich -n 2 "$cairn" run --quiet -o leaky --junit leaky.xml -- ./case 1 > out 2>&1; then
    fail "status 0, not a failure, from the leaking job"
fi
got=$(failures leaky.xml)
case $got in 0 | unreadable) fail "failures in the leaking job's JUnit file: $got, not 1 or more" ;; esac
