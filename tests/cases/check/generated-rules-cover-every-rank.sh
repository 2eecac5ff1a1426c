#!/bin/sh
# Under mpirun, each of two ranks loses memory in a function of its own. The rules that --gen-suppressions
# writes must suppress both, whichever rank ends last, and must not suppress a new leak.
# needs: mpirun.mpich
# shellcheck source=tests/cases/common.sh
. "$(dirname "$0")/../common.sh"
cat > case.c <<'END'
#include <stdlib.h>
#include <string.h>
void *volatile sink;
__attribute__((noipa)) void write_output(void) { sink = malloc(300); }
__attribute__((noipa)) void exchange_halo(void) { sink = malloc(5000); }
__attribute__((noipa)) void new_leak(void) { sink = malloc(70); }

int main(int argc, char **argv) {
    if (atoi(getenv("PMI_RANK")) == 0) write_output();
    else exchange_halo();
    if (argc > 1 && !strcmp(argv[1], "worse")) new_leak();
    sink = NULL;
    return 0;
}
END
cc -O2 -g case.c -o case
mpirun.mpich -n 2 "$cairn" run --quiet -o first --gen-suppressions rules -- ./case > out 2>&1 || true
status=0; "$cairn" check first --suppressions rules > out 2>&1 || status=$?
[ $status = 0 ] || fail "status $status, not 0, with the job's own generated rules: $(head -1 out)"
mpirun.mpich -n 2 "$cairn" run --quiet -o worse -- ./case worse > out 2>&1
status=0; "$cairn" check worse --suppressions rules > out 2>&1 || status=$?
[ $status = 1 ] || fail "status $status, not 1, with a new leak"
