#!/bin/sh
# The profile of a running server is on overlayfs, as a container's own files are. A snapshot must succeed and hold
# the server's 50,000 bytes, as in a plain directory.
# needs: overlayfs
# shellcheck source=tests/cases/common.sh
. "$(dirname "$0")/../common.sh"
cat > case.c <<'END'
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

void *volatile cache;

__attribute__((noipa)) void fill_cache(void) { cache = malloc(50000); }

int main(void) {
    fill_cache();
    close(creat("ready", 0600));
    while (access("stop", F_OK) != 0) usleep(10000);
    return 0;
}
END
cc -O2 -g -Wall -Wextra case.c -o case
cat > take-snapshot <<'END'
"$1" run --quiet -o profile -- ../case &
until [ -e ready ] || ! kill -0 $!; do sleep 0.1; done
"$1" snapshot profile -o snapshot > /dev/null
status=$?
touch stop
wait
[ $status = 0 ] || exit $status
"$1" export snapshot --format folded --metric alloc_bytes
END
on_overlay sh ../take-snapshot "$cairn" > paths 2> log || fail "snapshot gave status $?, not 0: $(head -1 log)"
bytes=$(awk '/fill_cache/ { sum += $NF } END { print sum + 0 }' paths)
[ "$bytes" = 50000 ] || fail "fill_cache has alloc_bytes $bytes in the snapshot, not 50000"
