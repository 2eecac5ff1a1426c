/* busy [wait]: has a finding for each of several events. With `wait`, it then prints a line and
 * waits for its input to end. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define FRAME __attribute__((noinline))
enum { MIB = 1 << 20 };

static void *volatile seen;
static void *volatile kept;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

FRAME static void *get(size_t size) { return seen = memset(malloc(size), 1, size); }

FRAME static void lose_first(void) { get(3000), seen = NULL; }

FRAME static void lose_second(void) { seen = calloc(1, 2000); }

FRAME static void reserve(void) { kept = malloc(8 * MIB); }

FRAME static void map_pool(void) {
    void *pool = mmap(NULL, 32 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    seen = memset(pool, 1, 32 * MIB);
}

FRAME static void copy_rows(void) {
    static char from[MIB], to[MIB];
    char *volatile source = from; /* or the copy of zeros could become a memset */
    volatile size_t size = MIB;
    for (clock_t end = clock() + CLOCKS_PER_SEC / 5; clock() < end;)
        for (int i = 0; i < 50; i++) seen = memcpy(to, source, size);
}

FRAME static void write_records(void) {
    static const char record[256];
    int out = open("/dev/null", O_WRONLY);
    for (int i = 0; i < 8192; i++)
        if (write(out, record, sizeof record) < 0) abort();
    close(out);
}

FRAME static void *take_lock(void *unused) {
    pthread_mutex_lock(&lock);
    pthread_mutex_unlock(&lock);
    return unused;
}

FRAME static void nap(void) { seen = usleep(200000) ? &lock : NULL; }

int main(int argc, char **argv) {
    (void)argv;
    lose_first();
    lose_second();
    reserve();
    map_pool();
    write_records();
    pthread_t thread;
    pthread_mutex_lock(&lock);
    pthread_create(&thread, NULL, take_lock, NULL);
    copy_rows();
    nap();
    pthread_mutex_unlock(&lock);
    pthread_join(thread, NULL);
    if (argc < 2) return 0;
    puts("ready");
    fflush(stdout);
    while (getchar() != EOF) continue;
}
