/* Threads that make a mixture of allocator calls, and print each one as itt-recorder.c would. */
#include <errno.h>
#include <pthread.h>
#include <stdint.h>

#include "../common/site.h"

enum { THREADS = 4, CALLS = 500, SLOTS = 16, LINE = 128 };

static char lines[THREADS][CALLS + SLOTS][LINE];

static void release(void **slot, char *line) {
    if (*slot) snprintf(line, LINE, "%d end free %p\n", gettid(), *slot);
    free(*slot);
    *slot = NULL;
}

static void allocate(void **slot, unsigned kind, size_t size, char *line) {
    *slot = kind == 0 ? calloc(1, size) : kind == 1 ? aligned_alloc(64, size) : malloc(size);
    snprintf(line, LINE, "%d end allocate %zu %d %p\n", gettid(), size, kind == 0, *slot);
}

static void resize(void **slot, size_t size, char *line) {
    int length = snprintf(line, LINE, "%d end reallocate %p %zu 0 ", gettid(), *slot, size);
    void *result = realloc(*slot, size);
    snprintf(line + length, LINE - (size_t)length, "%p\n", result);
    if (result) *slot = result;
}

static void *make_calls(void *argument) {
    unsigned seed = (unsigned)(uintptr_t)argument;
    char(*line)[LINE] = lines[seed];
    void *slots[SLOTS] = {0};
    for (int i = 0; i < CALLS; i++) {
        void **slot = &slots[rand_r(&seed) % SLOTS];
        unsigned kind = (unsigned)rand_r(&seed) % 4;
        size_t size = i % 50 == 49 ? SIZE_MAX / 4 + 1 : 64 * (size_t)(1 + rand_r(&seed) % 50);
        errno = 0;
        if (!*slot)
            allocate(slot, kind, size, *line++);
        else if (kind)
            release(slot, *line++);
        else
            resize(slot, size, *line++);
        CHECK(errno == 0 || errno == ENOMEM);
    }
    for (int i = 0; i < SLOTS; i++) release(&slots[i], *line++);
    return NULL;
}

int main(void) {
    pthread_t threads[THREADS];
    for (uintptr_t i = 0; i < THREADS; i++)
        CHECK(!pthread_create(&threads[i], NULL, make_calls, (void *)i));
    for (int i = 0; i < THREADS; i++) CHECK(!pthread_join(threads[i], NULL));
    for (int i = 0; i < THREADS; i++)
        for (int call = 0; call < CALLS + SLOTS; call++) fputs(lines[i][call], stdout);
    return 0;
}
