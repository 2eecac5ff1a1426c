/* A server with a slow leak beside a large bounded cache and heavy churn. It frees all at exit.
 * Usage: slow-leak-server SECONDS [SMALL_CACHES]
 * Prints when the cache was full. If that was late, the run is longer in proportion. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "../common/site.h"

enum { CACHE_SLOTS = 25600, ENTRY_BYTES = 4096, SESSION_BYTES = 64, IN_FLIGHT = 64 };
enum { LEAK_BYTES_PER_SECOND = 1024, CACHE_PATH_BITS = 12, MAX_STORES_A_TURN = 128 };
static const double filling_share = 0.55; /* of the run */

static void *cache[CACHE_SLOTS];
static void *requests[IN_FLIGHT];
static void *small_caches[1 << CACHE_PATH_BITS];
static void **sessions;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* Entries vary in size, so a full cache wanders by far more than the leak ever holds. */
SITE static void cache_store(size_t slot) {
    free(cache[slot]);
    cache[slot] = malloc(ENTRY_BYTES / 2 + (size_t)random() % ENTRY_BYTES);
}

SITE static void handle_request(void) {
    size_t slot = (size_t)random() % IN_FLIGHT;
    free(requests[slot]);
    requests[slot] = malloc(1 + (size_t)random() % 60000);
}

SITE static void session_open(void) {
    void **session = malloc(SESSION_BYTES);
    *session = sessions;
    sessions = session;
}

static void leak_until(double age) {
    static size_t leaked;
    for (; (double)leaked < age * LEAK_BYTES_PER_SECOND; leaked += SESSION_BYTES) session_open();
}

/* Each number takes a call path of its own. */
SITE static void small_cache_fill(size_t number, int bits) { /* NOLINT(misc-no-recursion) */
    static volatile int turns[2];
    if (!bits) {
        small_caches[number] = malloc(16384);
    } else if (number >> (bits - 1) & 1) {
        small_cache_fill(number, bits - 1);
        turns[1]++;
    } else {
        small_cache_fill(number, bits - 1);
        turns[0]++;
    }
}

static void shut_down(void) {
    for (size_t slot = 0; slot < CACHE_SLOTS; slot++) free(cache[slot]);
    for (size_t slot = 0; slot < IN_FLIGHT; slot++) free(requests[slot]);
    for (size_t i = 0; i < 1 << CACHE_PATH_BITS; i++) free(small_caches[i]);
    nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
    while (sessions) {
        void **next = *sessions;
        free(sessions);
        sessions = next;
    }
}

int main(int count, char **arguments) {
    double seconds = strtod(arguments[1], NULL);
    size_t small_count = count > 2 ? strtoul(arguments[2], NULL, 10) : 0;
    for (size_t i = 0; i < small_count; i++) small_cache_fill(i, CACHE_PATH_BITS);
    double start = now();
    double full_at = 0;
    for (size_t filled = 0; filled < CACHE_SLOTS || now() - start < full_at / filling_share;) {
        double age = now() - start;
        double due = CACHE_SLOTS * age / (filling_share * seconds);
        /* Fresh pages can be slow to come, and the leak must keep its pace meanwhile. */
        for (int i = 0; i < MAX_STORES_A_TURN && filled < CACHE_SLOTS && (double)filled < due;
             i++) {
            cache_store(filled++);
            full_at = now() - start;
        }
        for (int i = 0; i < 300; i++) {
            handle_request();
            if (filled && i % 4 == 0) cache_store((size_t)random() % filled);
        }
        leak_until(age);
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
    dprintf(STDOUT_FILENO, "%.3f\n", full_at);
    shut_down();
    return 0;
}
