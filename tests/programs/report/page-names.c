/* Names that would do harm if a page took them for markup. The test renames `victim` as well. */
#include <pthread.h>
#include <stdlib.h>

static void *volatile kept;
void *victim(void *unused);

#line 1 "</script><img src=x onerror=alert(1)>\";'.c"
__attribute__((noinline)) void *victim(void *unused) {
    pthread_setname_np(pthread_self(), "</script>\"\n\xff");
    kept = malloc(1 << 20);
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, victim, NULL);
    return pthread_join(thread, NULL);
}
