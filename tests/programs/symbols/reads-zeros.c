// Spends its time in read, with one thread and then with two: glibc takes another way for each.
#include <fcntl.h>
#include <pthread.h>

#include "../common/burn.h"

static char buffer[1 << 20];

__attribute__((noinline)) static void *read_zeros(void *unused) {
    int fd = open("/dev/zero", O_RDONLY);
    int64_t reading = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    for (int64_t ran = 0; ran < 200000000; ran += cpu_step_ns(&reading))
        for (int i = 0; i < 1000; i++)
            if (read(fd, buffer, i % 100 ? 1 : sizeof buffer) < 0) _exit(1);
    return unused;
}

int main(void) {
    pthread_t thread;
    read_zeros(NULL);
    return pthread_create(&thread, NULL, read_zeros, NULL) || pthread_join(thread, NULL);
}
