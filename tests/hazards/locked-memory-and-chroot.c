// A daemon locks all its memory and enters an empty root, where it starts threads.
// needs: root, as it calls chroot
// expect: in_jail leaked_bytes 4000
#include "site.h"
#include <limits.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>

SITE static void *in_jail(void *unused) {
    keep(malloc(1000));
    return unused;
}

/* getrusage would give the runner's own peak, which an exec hands down. */
static long peak_kib(FILE *status) {
    long peak;
    for (char line[256]; fgets(line, sizeof line, status);)
        if (sscanf(line, "VmHWM: %ld", &peak) == 1) return peak;
    return LONG_MAX;
}

int main(void) {
    FILE *status = fopen("/proc/self/status", "r");
    if (mlockall(MCL_CURRENT | MCL_FUTURE) != 0) puts("not locked");
    if (mkdir("jail", 0700) != 0 || chroot("jail") != 0 || chdir("/") != 0) puts("not jailed");
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 64 << 10);
    for (int i = 0; i < 4; i++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, &small, in_jail, NULL) == 0);
        pthread_join(thread, NULL);
    }
    CHECK(status && peak_kib(status) < 64 << 10);
}
