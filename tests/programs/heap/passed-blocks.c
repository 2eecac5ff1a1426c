/* Threads free each other's blocks at one address, in a named heap and in malloc's. Then more
 * threads than are told apart each make one temporary block while another's is live. */
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>

#include "cairn/cairn.h"

#define SITE __attribute__((noinline))

enum { ROUNDS = 100, PAIRS = 5 };

static sem_t asked, answered;
static char pool[4][16];
static void *volatile message, *volatile sink;

SITE void make_request(void) {
    cairn_heap_allocated("pool", pool[0], 16);
    message = malloc(48);
}

SITE void make_reply(void) {
    cairn_heap_allocated("pool", pool[0], 16);
    message = malloc(48);
    cairn_heap_allocated("pool", pool[1], 16);
    sink = malloc(200);
}

SITE void use_scratch(char *block, sem_t *post, sem_t *wait) {
    cairn_heap_allocated("pool", block, 16);
    sem_post(post);
    sem_wait(wait);
    cairn_heap_freed("pool", block);
    sink = NULL;
}

static void *serve(void *unused) {
    for (int i = 0; i < ROUNDS; i++) {
        sem_wait(&asked);
        cairn_heap_freed("pool", pool[0]);
        free(message);
        make_reply();
        sem_post(&answered);
    }
    return unused;
}

static void *scratch(void *which) {
    use_scratch(pool[2 + !which], which ? &asked : &answered, which ? &answered : &asked);
    return which;
}

int main(void) {
    pthread_t first, second;
    sem_init(&asked, 0, 0);
    sem_init(&answered, 0, 0);
    pthread_create(&first, NULL, serve, NULL);
    for (int i = 0; i < ROUNDS; i++) {
        make_request();
        sem_post(&asked);
        sem_wait(&answered);
        cairn_heap_freed("pool", pool[0]);
        cairn_heap_freed("pool", pool[1]);
        free(i % 2 ? message : realloc(message, 100));
    }
    pthread_join(first, NULL);
    for (int i = 0; i < PAIRS; i++) {
        pthread_create(&first, NULL, scratch, pool);
        pthread_create(&second, NULL, scratch, NULL);
        pthread_join(first, NULL);
        pthread_join(second, NULL);
    }
}
