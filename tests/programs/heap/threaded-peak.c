/* threaded-peak SEED THREADS: random calls on blocks that all threads share. It prints two bounds
 * on the true peak: one that counts a block only between its calls, and one that counts those too.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { SLOTS = 2000, CALLS = 60000, MAX_THREADS = 64 };

static _Atomic(size_t *) slots[SLOTS];
static struct bound { _Atomic int64_t now, peak; } least, most;
static int threads;

static void change(struct bound *bound, int64_t amount) {
    int64_t now = atomic_fetch_add(&bound->now, amount) + amount;
    for (int64_t peak = bound->peak; peak < now;)
        atomic_compare_exchange_weak(&bound->peak, &peak, now);
}

static void *work(void *argument) {
    unsigned seed = (unsigned)(uintptr_t)argument;
    for (int i = 0; i < CALLS / threads; i++) {
        int slot = rand_r(&seed) % SLOTS;
        int64_t size = 8 + rand_r(&seed) % (rand_r(&seed) % 200 ? 4000 : 4 << 20);
        size_t *block = atomic_exchange(&slots[slot], NULL);
        int64_t old = block ? (int64_t)*block : 0;
        if (block && rand_r(&seed) % 2) size = 0;
        if (size < old) change(&least, size - old);
        if (size > old) change(&most, size - old);
        if (size)
            *(block = realloc(block, size)) = size;
        else
            free(block);
        if (size > old) change(&least, size - old);
        if (size < old) change(&most, size - old);
        /* If another thread has filled the slot, its block stays for good. */
        if (size) atomic_store(&slots[slot], block);
    }
    return NULL;
}

int main(int count, char **arguments) {
    pthread_t handles[MAX_THREADS];
    threads = atoi(arguments[count - 1]);
    for (int i = 0; i < threads; i++)
        pthread_create(&handles[i], NULL, work, (void *)(uintptr_t)(atoi(arguments[1]) * 100 + i));
    for (int i = 0; i < threads; i++) pthread_join(handles[i], NULL);
    printf("%lld %lld\n", (long long)least.peak, (long long)most.peak);
}
