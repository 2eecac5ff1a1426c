#!/bin/sh
# With -gsplit-dwarf=single the inlined frames are described in the object file, which the
# executable names. They must be shown, as they are from a .dwo file.
# shellcheck source=tests/cases/common.sh
. "$(dirname "$0")/../common.sh"
cat > case.c <<'END'
#include <stdlib.h>
void *volatile sink;
static inline __attribute__((always_inline)) void inner(void) { sink = malloc(640); }
__attribute__((noinline)) void outer(void) { inner(); }
int main(void) { outer(); return sink == NULL; }
END
clang -O2 -g -gsplit-dwarf=single -c case.c -o case.o
clang case.o -o case
"$cairn" run --quiet -o profile -- ./case
"$cairn" export profile --format folded --metric alloc_bytes > paths
grep -q 'outer;inner 640$' paths || fail "no inlined frame in: $(cat paths)"
