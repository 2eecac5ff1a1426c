/* turnover SCENE [fork]: fills a cache, and then replaces its entries one by one, for so many
 * rounds as each line of standard input says. With `fork`, a child does the replacing. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define SITE __attribute__((noinline))

enum { ENTRIES = 40000, SIZE = 1000, PER_ROUND = 10 };

static void *volatile cache[ENTRIES], *volatile keys[ENTRIES], *volatile sink;
static const char *scene;

static int is(const char *name) { return strcmp(scene, name) == 0; }

SITE void put_value(int i, size_t size) { cache[i] = malloc(size); }
SITE void put_key(int i) { keys[i] = malloc(9); }
SITE void resize_value(int i) { cache[i] = realloc(cache[i], SIZE); }
SITE void leak(size_t size) { sink = malloc(size); }

SITE void churn(void) {
    void *aligned = NULL;
    free(sink = malloc(SIZE));
    free(sink = calloc(1, 3 * SIZE));
    free(sink = realloc(sink = malloc(50), 2 * SIZE));
    if (posix_memalign(&aligned, 64, 700) == 0) free(sink = aligned);
}

static void replace(int i) {
    churn();
    if (is("realloc")) {
        resize_value(i);
        return;
    }
    if (!is("half") || i % 2) free(cache[i]);
    if (!is("other-sizes"))
        put_value(i, SIZE);
    else if (i % 10 == 0)
        put_value(i, 10 * SIZE);
    free(keys[i]);
    put_key(i);
    if (is("small-leak")) leak(100);
    if (is("large-leak")) leak(SIZE + 200);
}

int main(int count, char **arguments) {
    scene = arguments[1];
    setvbuf(stdin, NULL, _IONBF, 0);
    setvbuf(stdout, NULL, _IONBF, 0);
    for (int i = 0; i < ENTRIES; i++) put_value(i, SIZE), put_key(i);
    if (count > 2 && fork()) return wait(NULL) < 0;
    for (int rounds, next = 0; puts("ready") && scanf("%d", &rounds) == 1;)
        for (; rounds-- && next < ENTRIES; usleep(5000))
            for (int i = 0; i < PER_ROUND; i++) replace(next++);
}
