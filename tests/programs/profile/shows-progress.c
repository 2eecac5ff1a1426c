/* shows-progress FILE STEPS: two threads allocate on ever new paths. FILE, three zeroed 64-bit
 * words, shows an outsider the process id and how many blocks each thread has finished allocating.
 */
#include "../common/paths.h"
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <sys/mman.h>

static uint64_t steps;

static SITE void *counted_work(void *counter) {
    for (volatile uint64_t *done = counter; *done < steps;) {
        void *block = follow_path(*done / 64, 12);
        if (++*done % 16) free(block);
    }
    return NULL;
}

int main(int argc, char **argv) {
    CHECK(argc == 3);
    steps = strtoull(argv[2], NULL, 10);
    uint64_t *words = mmap(NULL, 24, PROT_READ | PROT_WRITE, MAP_SHARED, open(argv[1], O_RDWR), 0);
    CHECK(words != MAP_FAILED);
    words[0] = getpid();
    pthread_t other;
    CHECK(pthread_create(&other, NULL, counted_work, &words[1]) == 0);
    counted_work(&words[2]);
    return pthread_join(other, NULL);
}
