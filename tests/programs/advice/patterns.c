/* Grows buffers as its arguments say, and prints how many grew, their steps, the sum of their last
 * capacities and the largest of those. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { BEFORE = 1, AFTER, THREADS_BEFORE, IN_THREADS };
enum { THREADS = 64 };

static size_t eighths, increment, first, copies, buffers, length, varied, keeps, company;
static size_t grown, steps, capacities, largest;
static void *volatile kept[5000];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static __attribute__((noinline)) char *grow(char *old, size_t size) {
    char *block = copies ? malloc(size) : realloc(old, size); /* grows */
    if (copies) free(old);
    return block;
}

static void fill(size_t index) {
    size_t need = length - (varied ? index * 2654435761U % 1000 * length / 1100 : 0);
    size_t size = 0, count = 0;
    char *block = NULL;
    for (; size < need; count++) {
        size = size ? (size * eighths + 7) / 8 + increment : first;
        kept[index] = block = grow(block, size);
    }
    if (!keeps) free(block);
    grown += count > 1;
    steps += count - 1;
    capacities += size;
    if (size > largest) largest = size;
}

static void be_busy(size_t rounds) {
    for (size_t i = 0; i < rounds; i++) {
        void *volatile block = malloc((size_t)8 << i % 16);
        free(block);
    }
}

static void *work(void *number) {
    pthread_mutex_lock(&mutex);
    be_busy(3000);
    if (company == IN_THREADS)
        for (size_t i = (size_t)number; i < buffers; i += THREADS) fill(i);
    pthread_mutex_unlock(&mutex);
    return NULL;
}

int main(int argc, char **argv) {
    size_t *settings[] = {&eighths, &increment, &first, &copies, &buffers,
                          &length,  &varied,    &keeps, &company};
    for (int i = 1; i < argc; i++) *settings[i - 1] = strtoul(argv[i], NULL, 10);
    pthread_t threads[THREADS];
    if (company == BEFORE) be_busy(300000);
    if (company >= THREADS_BEFORE) {
        for (size_t i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, work, (void *)i);
        for (size_t i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    }
    if (company != IN_THREADS)
        for (size_t i = 0; i < buffers; i++) fill(i);
    if (company == AFTER) be_busy(300000);
    printf("%zu %zu %zu %zu\n", grown, steps, capacities, largest);
    return 0;
}
