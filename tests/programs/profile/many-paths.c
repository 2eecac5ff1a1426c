/* many-paths exit|kill|twice: allocates on 1,024 paths, and frees half of that in another thread.
 * With `twice` it then waits for a line, and allocates on all the paths again. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { DEPTH = 10 };
static void *volatile blocks[2 << DEPTH];
static volatile int count;

__attribute__((noinline)) void descend(int depth) {
    if (depth == 0) {
        blocks[count++] = malloc(10);
        return;
    }
    descend(depth - 1);
    descend(depth - 1);
    count += 0;
}

static void *free_half(void *unused) {
    for (int i = 0; i < count; i += 2) free(blocks[i]);
    return unused;
}

int main(int argc, char **argv) {
    char line;
    pthread_t thread;
    for (volatile int round = 0; round < 2; round++) {
        descend(DEPTH);
        if (round == 1) break;
        pthread_create(&thread, NULL, free_half, NULL);
        pthread_join(thread, NULL);
        if (argv[1][0] == 'k') raise(SIGKILL);
        if (argv[1][0] == 'e' || write(1, "\n", 1) != 1 || read(0, &line, 1) != 1) break;
    }
    return 0;
}
