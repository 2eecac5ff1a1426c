// Two threads pass messages, and each frees the other's, so one address serves both. The server
// always allocates again before its reply is freed: no reply is temporary. The scratch blocks,
// which are freed before the next allocation, all are.
// expect: make_reply alloc_count 2000
// expect: make_reply temp_count 0
// expect: use_scratch temp_count 500
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>

#define FRAME __attribute__((noipa))

enum { ROUNDS = 2000 };

static sem_t request_sent, reply_sent;
static void *volatile message, *volatile log_entries[ROUNDS];

FRAME void make_request(void) { message = malloc(48); }

FRAME void make_reply(void) { message = malloc(48); }

FRAME void use_scratch(void) {
    void *volatile scratch = malloc(300);
    free(scratch);
    scratch = NULL;
}

static void *serve(void *unused) {
    for (int i = 0; i < ROUNDS; i++) {
        sem_wait(&request_sent);
        free(message);
        make_reply();
        log_entries[i] = malloc(200);
        sem_post(&reply_sent);
    }
    return unused;
}

int main(void) {
    pthread_t server;
    sem_init(&request_sent, 0, 0);
    sem_init(&reply_sent, 0, 0);
    if (pthread_create(&server, NULL, serve, NULL)) return 1;
    for (int i = 0; i < ROUNDS; i++) {
        make_request();
        sem_post(&request_sent);
        sem_wait(&reply_sent);
        free(message);
    }
    pthread_join(server, NULL);
    for (int i = 0; i < 500; i++) use_scratch();
    puts("2000 replies received");
    return 0;
}
