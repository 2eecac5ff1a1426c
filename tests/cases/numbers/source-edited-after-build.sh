#!/bin/sh
# The source gains a line between the build and the run, so the leak's line number now belongs to other code. Reports
# must not quote that code as the leak's. While the source is untouched, they quote the line that allocated.
# shellcheck source=tests/cases/common.sh
. "$(dirname "$0")/../common.sh"
cat > case.c <<'END'
#include <stdlib.h>

void *volatile lost_block;

int main(void) {
    lost_block = malloc(100);
    lost_block = NULL;
    return 0;
}
END
cc -O0 -g -Wall -Wextra case.c -o case
"$cairn" run --quiet -o untouched -- ./case
"$cairn" report untouched --finding 1 > out
grep -qF 'lost_block = malloc(100)' out || fail "expected the line that allocated from an untouched source, got none"
sleep 3
sed -i '5a\    added_after_the_build();' case.c
"$cairn" run --quiet -o edited -- ./case 2> log
line=$(query "report['findings'][0]['line']" edited)
[ "$line" = 6 ] || fail "the finding is at line $line, not 6"
{ "$cairn" report edited && "$cairn" report edited --finding 1; } > out 2> log
! grep -q added_after_the_build out || fail "expected no quotation of the new line, got: $(grep -m1 added_after out)"
