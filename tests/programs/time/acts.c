/* Computes, sleeps and computes again, for 100 ms each. */
#include <time.h>

#include "../common/site.h"

static void spin_until(long ms) {
    struct timespec used = {0};
    while (used.tv_sec * 1000 + used.tv_nsec / 1000000 < ms) {
        for (volatile int i = 0; i < 100000; i++) continue;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    }
}

SITE void first_act(void) { spin_until(100), keep(NULL); }
SITE void interval(void) { CHECK(usleep(100000) == 0); }
SITE void second_act(void) { spin_until(200), keep(NULL); }

int main(void) {
    first_act();
    interval();
    second_act();
    return 0;
}
