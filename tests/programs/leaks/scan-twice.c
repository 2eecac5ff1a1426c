/* scan-twice [kill]: asks for a scan while a block is disguised, and for another, from a second
 * thread, once it is in plain sight again. */
#include <pthread.h>
#include <signal.h>
#include <stdint.h>

#include "../common/site.h"
#include "cairn/cairn.h"

static volatile uintptr_t global;

SITE static void hide(void) { global = ~(uintptr_t)malloc(1000); }
SITE static void lose(void) { keep(malloc(50)); }

static void *scan(void *label) {
    CHECK(cairn_snapshot(label, CAIRN_SNAPSHOT_SCAN));
    return NULL;
}

SITE static void in_dead_stack(void (*action)(void)) {
    char padding[32 << 10];
    keep(padding);
    action();
    keep(padding);
}

int main(int count, char **arguments) {
    in_dead_stack(hide);
    scan("hidden");
    global = ~global;
    in_dead_stack(lose);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, scan, "shown") == 0);
    pthread_join(thread, NULL);
    in_dead_stack(lose);
    return count > 1 && arguments[1] ? raise(SIGKILL) : 0;
}
