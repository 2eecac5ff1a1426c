#!/bin/sh
# jemalloc is linked into the executable under prefixed names, as Rust programs link it, and 50 MiB
# are lost through it. cairn must count them or say that it cannot, and not pass the check.
# shellcheck source=tests/cases/common.sh
. "$(dirname "$0")/../common.sh"
archive=$(cc -print-file-name=libjemalloc_pic.a)
for name in malloc calloc realloc free posix_memalign aligned_alloc memalign valloc malloc_usable_size \
    mallocx rallocx xallocx sallocx dallocx sdallocx nallocx mallctl; do echo "$name _rjem_$name"; done > names
objcopy --redefine-syms=names "$archive" prefixed.a
cat > case.c <<'END'
#include <string.h>
void *_rjem_malloc(size_t size);
void *volatile sink;
int main(void) {
    for (int i = 0; i < 50; i++) sink = memset(_rjem_malloc(1 << 20), 1, 1 << 20);
    sink = NULL;
    return 0;
}
END
cc -O2 -g -pthread case.c prefixed.a -lm -o case
status=0; "$cairn" run --check -o profile -- ./case 2> out || status=$?
[ $status = 23 ] || fail "status $status, not 23: $(tail -1 out)"
