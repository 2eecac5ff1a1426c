#!/bin/sh
# Valgrind starts threads with clone, where a native run uses clone3, so the rules that it writes
# for a leak in a thread end in fun:clone. They must match.
# shellcheck source=tests/cases/common.sh
. "$(dirname "$0")/../common.sh"
cat > case.c <<'END'
#include <pthread.h>
#include <stdlib.h>
void *volatile sink;
void *worker(void *unused) { sink = malloc(48); sink = NULL; return unused; }
int main(void) {
    pthread_t thread;
    return pthread_create(&thread, NULL, worker, NULL) || pthread_join(thread, NULL);
}
END
cc -O2 -g -pthread case.c -o case
cat > rules <<'END'
{
   worker
   Memcheck:Leak
   match-leak-kinds: definite
   fun:malloc
   fun:worker
   fun:start_thread
   fun:clone
}
END
"$cairn" run --quiet -o profile -- ./case
status=0; "$cairn" check profile > out || status=$?
[ $status = 1 ] || fail "without rules, status $status and not 1"
"$cairn" check profile --suppressions rules > out || fail "$(head -1 out); $(grep -c unused out) rules unused"
