#!/bin/sh
# A clean test that stops its forked helper with SIGTERM passes, as under LeakSanitizer. A leak in the
# parent still fails the check, and a main process that is killed does not pass it.
# shellcheck source=tests/cases/common.sh
. "$(dirname "$0")/../common.sh"
cat > case.c <<'END'
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
void *volatile state, *volatile sink;

static void serve(int ready) {
    state = malloc(64);
    if (write(ready, "", 1) != 1) _exit(1);
    for (;;) pause();
}

int main(int argc, char **argv) {
    int ready[2];
    char byte;
    if (argc != 2 || pipe(ready)) return 1;
    pid_t helper = fork();
    if (helper < 0) return 1;
    if (helper == 0) serve(ready[1]);
    close(ready[1]);
    if (read(ready[0], &byte, 1) != 1) return 1;
    kill(helper, SIGTERM);
    waitpid(helper, NULL, 0);

    if (!strcmp(argv[1], "leak")) sink = malloc(100);
    sink = NULL;
    if (!strcmp(argv[1], "killed")) raise(SIGKILL);
    return 0;
}
END
cc -O2 -g case.c -o case
checked() {
    status=0
    { "$cairn" run --quiet --check -o "$1" -- ./case "$1" || status=$?; } 2> out
}
checked leak
[ $status = 23 ] || fail "status $status, not 23, with a leak in the parent"
checked killed
[ $status != 0 ] || fail "status 0, not a failure, with the main process killed"
if "$cairn" check killed > out 2>&1; then fail "check gave status 0, not a failure, with the main process killed"; fi
checked clean
[ $status = 0 ] || fail "status $status, not 0, for the clean test: $(head -1 out)"
