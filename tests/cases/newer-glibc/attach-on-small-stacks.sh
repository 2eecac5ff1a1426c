#!/bin/sh
# Only threads with little stack left remain, and from glibc 2.42 no guard mapping shows where each stack ends. Whether
# cairn attaches or refuses, the program must run on to its normal end. With roomy stacks, it must attach.
# needs: the right to attach
# shellcheck source=tests/cases/common.sh
. "$(dirname "$0")/../common.sh"
cat > case.c <<'END'
#include <alloca.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { WORKERS = 8 };

static size_t used_bytes;
static pthread_barrier_t all_deep;

static void *work(void *unused) {
    char *volatile used = alloca(used_bytes);
    used[0] = 1;
    pthread_barrier_wait(&all_deep);
    while (access("stop", F_OK) != 0) usleep(100000);
    return unused;
}

int main(int argc, char **argv) {
    pthread_attr_t attributes;
    pthread_t worker;
    if (argc != 3) return 1;
    used_bytes = atol(argv[2]);
    pthread_barrier_init(&all_deep, NULL, WORKERS + 1);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, atol(argv[1]));
    for (int i = 0; i < WORKERS; i++)
        if (pthread_create(&worker, &attributes, work, NULL)) return 1;
    pthread_barrier_wait(&all_deep);
    printf("%d\n", getpid());
    fflush(stdout);
    pthread_exit(NULL);
}
END
cc -O2 -g -Wall -Wextra -pthread -Wl,-z,now case.c -o case
# try STACK USED: attaches to the program in a folder of its own, and leaves both statuses there.
try() (
    mkdir "$1-$2"
    cd "$1-$2"
    timeout --foreground -s KILL 150 ../case "$1" "$2" > pid &
    until [ -s pid ] && grep -q ') Z' "/proc/$(cat pid)/stat"; do sleep 0.1; done # the main thread has left
    status=0; timeout -s KILL 90 "$cairn" attach -d 1s -o profile "$(cat pid)" || status=$?
    echo $status > attach-status
    touch stop
    status=0; wait $! || status=$?
    echo $status > program-status
) 2> /dev/null
depths=$(seq 45056 768 55296)
try 1048576 1024 &
for used in $depths; do try 65536 "$used" & done
wait
status=$(cat 1048576-1024/attach-status)
[ "$status" = 0 ] || fail "attach gave status $status with stacks of 1 MiB, not 0"
for used in $depths; do
    status=$(cat "65536-$used/program-status")
    [ "$status" = 0 ] || fail "with $used of 65536 bytes of stack used, the program hung or died: status $status, not 0"
done
