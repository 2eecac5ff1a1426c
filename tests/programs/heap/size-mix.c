/* Paths with known totals, from tiny blocks to ones far above any period, in a fixed rhythm. */
#include <pthread.h>

#include "../common/site.h"

enum { ROUNDS = 4000 };

static SITE void tiny_churn(void) {
    for (int i = 0; i < 500; i++) free(keep(malloc(16)));
}

static SITE void *resized(void) { return keep(realloc(keep(calloc(10, 100)), 9000)); }
static SITE void *kept(void) { return keep(malloc(5000)); }
static SITE void near_the_period(void) { free(keep(aligned_alloc(64, 64000))); }
static SITE void huge(void) { free(keep(malloc(4000000))); }

static void *work(void *unused) {
    for (int round = 0; round < ROUNDS / 2; round++) {
        tiny_churn();
        void *block = resized();
        kept();
        free(block);
        if (round % 8 == 0) near_the_period();
        if (round % 400 == 0) huge();
    }
    return unused;
}

int main(void) {
    pthread_t other;
    CHECK(pthread_create(&other, NULL, work, NULL) == 0);
    work(NULL);
    return pthread_join(other, NULL);
}
