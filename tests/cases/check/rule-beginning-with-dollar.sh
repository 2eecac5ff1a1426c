#!/bin/sh
# A rule that begins with $, as the name that Clang gives a lambda does, matches no other function.
# It must not suppress every leak.
# shellcheck source=tests/cases/common.sh
. "$(dirname "$0")/../common.sh"
cat > case.c <<'END'
#include <string.h>
char *volatile sink;
int main(int count, char **arguments) { sink = strdup(arguments[count - 1]); sink = NULL; return 0; }
END
cc -O2 -g case.c -o case
echo "leak:\$_0" > rules
"$cairn" run --quiet -o profile -- ./case
if "$cairn" check profile --suppressions rules > out 2>&1; then fail "an unrelated leak passed: $(head -1 out)"; fi
