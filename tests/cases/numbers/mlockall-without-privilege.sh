#!/bin/sh
# An unprivileged program locks all its memory, and then allocates 2 MB, well within its limit of 8 MiB. No call may
# fail because of cairn's own mappings. The allocations are counted, or else the count is marked.
# shellcheck source=tests/cases/common.sh
. "$(dirname "$0")/../common.sh"
# limited COMMAND...: runs with an ordinary user's limit of 8 MiB of locked memory, also for root.
limited() {
    [ "$(id -u)" != 0 ] || set -- setpriv --bounding-set -ipc_lock --inh-caps -ipc_lock "$@"
    prlimit --memlock=8388608 "$@"
}
cat > case.c <<'END'
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

void *volatile sink;

__attribute__((noipa)) void store_secret(void) { sink = malloc(1000); }

int main(void) {
    int locked = mlockall(MCL_CURRENT | MCL_FUTURE) == 0;
    int failures = 0;
    for (int i = 0; i < 2000; i++) {
        store_secret();
        failures += sink == NULL;
    }
    printf("%s, %d mallocs failed\n", locked ? "locked" : "not locked", failures);
    return 0;
}
END
cc -O2 -g -Wall -Wextra case.c -o case
wanted="locked, 0 mallocs failed"
[ "$(limited ./case 2> log)" = "$wanted" ] || fail "this case needs to lock 8 MiB: $(head -1 log)"
got=$(limited "$cairn" run --quiet -o profile -- ./case 2> log) || fail "status $?, not 0"
[ "$got" = "$wanted" ] || fail "printed '$got', not '$wanted'"
count=$(query "report['totals'].get('alloc_count')" profile --function store_secret)
marked=$(query "'incomplete' in report['marks'].get('alloc_count', [])" profile)
[ "$count" = 2000 ] || [ "$marked" = True ] || fail "store_secret has alloc_count $count with no mark, not 2000"
