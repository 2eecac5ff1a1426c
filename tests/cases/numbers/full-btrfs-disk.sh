#!/bin/sh
# The profile is on btrfs, which needs new space whenever a page that was written back changes again, and the disk fills
# up. The program must run on, and its allocations are counted or the count is marked.
# needs: btrfs
# shellcheck source=tests/cases/common.sh
. "$(dirname "$0")/../common.sh"
cat > case.c <<'END'
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

void *volatile sink;

__attribute__((noipa)) void handle_request(void) {
    free(sink = malloc(100));
    sink = NULL;
}

static void fill_disk(void) {
    static char noise[1 << 16];
    int filler = creat("filler", 0600);
    if (filler < 0 || getrandom(noise, sizeof noise, 0) < 0) exit(1);
    for (int round = 0; round < 4; round++) {
        syncfs(filler); /* The kernel does this by itself every 30 s. */
        while (write(filler, noise, sizeof noise) > 0) continue;
        while (write(filler, noise, 4096) > 0) continue;
    }
    close(filler);
}

int main(void) {
    handle_request();
    fill_disk();
    for (int i = 0; i < 99; i++) handle_request();
    return 0;
}
END
cc -O2 -g -Wall -Wextra case.c -o case
truncate -s 150M image
mkdir disk
cat > record <<'END'
mkfs.btrfs --quiet image && mount -o loop image disk && cd disk || exit
"$1" run --quiet -o profile -- ../case
echo $? > ../status
cp -r profile ..
END
unshare --mount sh record "$cairn" > log 2>&1 || true
[ -e status ] || fail "the btrfs image was not mounted: $(tail -1 log)"
[ "$(cat status)" = 0 ] || fail "status $(cat status) on a full disk, not 0"
count=$(query "report['totals'].get('alloc_count')" profile --function handle_request)
marked=$(query "'incomplete' in report['marks'].get('alloc_count', [])" profile)
[ "$count" = 100 ] || [ "$marked" = True ] || fail "handle_request has alloc_count $count with no mark, not 100"
