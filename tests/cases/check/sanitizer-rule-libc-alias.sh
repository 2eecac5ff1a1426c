#!/bin/sh
# LeakSanitizer calls strdup by its other name, __strdup, and rules are written that way. Such a
# rule must match.
# shellcheck source=tests/cases/common.sh
. "$(dirname "$0")/../common.sh"
cat > case.c <<'END'
#include <string.h>
char *volatile sink;
int main(int count, char **arguments) { sink = strdup(arguments[count - 1]); sink = NULL; return 0; }
END
cc -O2 -g case.c -o case
echo 'leak:__strdup' > rules
"$cairn" run --quiet -o profile -- ./case
status=0; "$cairn" check profile > out || status=$?
[ $status = 1 ] || fail "without rules, status $status and not 1"
"$cairn" check profile --suppressions rules > out || fail "$(head -1 out); $(grep -c unused out) rules unused"
