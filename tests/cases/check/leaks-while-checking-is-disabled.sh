#!/bin/sh
# What a program allocates between __lsan_disable and __lsan_enable is suppressed, as under LeakSanitizer.
# The 30 bytes that it loses before, and the 12 after, are not.
# shellcheck source=tests/cases/common.sh
. "$(dirname "$0")/../common.sh"
cat > case.c <<'END'
#include <stdlib.h>
__attribute__((weak)) void __lsan_disable(void);
__attribute__((weak)) void __lsan_enable(void);
void *volatile sink;

__attribute__((noipa)) void lose(size_t size) {
    sink = malloc(size);
    sink = NULL;
}

int main(void) {
    lose(30);
    if (__lsan_disable) __lsan_disable();
    lose(5000);
    if (__lsan_enable) __lsan_enable();
    lose(12);
    return 0;
}
END
cc -O2 -g case.c -o case
"$cairn" run --quiet -o profile -- ./case
status=0; "$cairn" check profile --max lost_bytes=42 > out 2>&1 || status=$?
[ $status = 0 ] || fail "status $status, not 0, for a budget of 42 lost bytes: $(head -1 out)"
status=0; "$cairn" check profile --max lost_bytes=41 > out 2>&1 || status=$?
[ $status = 1 ] || fail "status $status, not 1, for a budget of 41 lost bytes: $(head -1 out)"
