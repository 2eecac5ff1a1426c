#!/bin/sh
# A job that was set up for LeakSanitizer names its rules in LSAN_OPTIONS. The leak that they name is
# suppressed, and the other, of 30 bytes, is not.
# shellcheck source=tests/cases/common.sh
. "$(dirname "$0")/../common.sh"
cat > case.c <<'END'
#include <stdlib.h>
void *volatile sink;
__attribute__((noipa)) void font_cache(void) { sink = malloc(5000); }
__attribute__((noipa)) void real_leak(void) { sink = malloc(30); }

int main(void) {
    font_cache();
    real_leak();
    sink = NULL;
    return 0;
}
END
cc -O2 -g case.c -o case
echo 'leak:font_cache' > rules
export LSAN_OPTIONS="suppressions=$work/rules"
status=0; "$cairn" run --quiet --max lost_bytes=30 -o within -- ./case 2> out || status=$?
[ $status = 0 ] || fail "status $status, not 0, for a budget of 30 lost bytes: $(head -1 out)"
status=0; "$cairn" run --quiet --max lost_bytes=29 -o beyond -- ./case 2> out || status=$?
[ $status = 23 ] || fail "status $status, not 23, for a budget of 29 lost bytes"
