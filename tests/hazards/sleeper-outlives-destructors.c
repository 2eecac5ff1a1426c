// A thread is asleep when the exit handlers destroy what it uses. Natively the process is gone long
// before it wakes. Many mappings make cairn's work at exit outlast the sleep.
// alone: other events finish their work while the threads still run
// wall-clock: even natively, the exit must take less time than the sleep
// expect: hoard leaked_bytes 1000
#include "site.h"
#include <pthread.h>
#include <semaphore.h>
#include <sys/mman.h>

static sem_t destroyed;

static void destroy(void) { sem_post(&destroyed); }

static void *use_later(void *unused) {
    sem_wait(&destroyed);
    usleep(100000);
    CHECK(write(STDOUT_FILENO, "woke\n", 5) == 5);
    return unused;
}

SITE static void hoard(void) {
    keep(malloc(1000));
    for (int i = 0; i < 50000; i++)
        mmap(NULL, 4096, i % 2 ? PROT_READ : PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

int main(void) {
    pthread_t thread;
    sem_init(&destroyed, 0, 0);
    CHECK(pthread_create(&thread, NULL, use_later, NULL) == 0 && atexit(destroy) == 0);
    hoard();
}
