#!/bin/sh
# A program carries its own rules in __lsan_default_suppressions. The leak that they name is
# suppressed, and the other, of 30 bytes, is not.
# shellcheck source=tests/cases/common.sh
. "$(dirname "$0")/../common.sh"
cat > case.c <<'END'
#include <stdlib.h>
void *volatile sink;
__attribute__((used)) const char *__lsan_default_suppressions(void) { return "leak:font_cache\n"; }
__attribute__((noipa)) void font_cache(void) { sink = malloc(5000); sink = NULL; }
__attribute__((noipa)) void real_leak(void) { sink = malloc(30); sink = NULL; }
int main(void) { font_cache(); real_leak(); return sink != NULL; }
END
cc -O2 -g -rdynamic case.c -o case
"$cairn" run --quiet -o profile -- ./case
"$cairn" check profile --max lost_bytes=30 > out || fail "$(head -1 out)"
if "$cairn" check profile --max lost_bytes=29 > out; then fail "the real leak was suppressed"; fi
