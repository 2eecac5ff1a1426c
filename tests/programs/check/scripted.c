/* Does what its arguments say, in order, and passes over other words:
 *   hold=N    holds N KiB for a moment
 *   lose=N    loses N bytes, in a function that depends on the rank
 *   map=N     fills N MiB that it maps itself
 *   tree      loses an owner and the three blocks that hang from it
 *   helper=S  forks a helper and stops it with signal S
 *   await=F   waits for the file F
 *   touch=F   makes the file F
 *   raise=S   raises signal S
 * With a prefix such as 2: a word is for that rank alone. It prints its pid and last word. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define STEP __attribute__((noinline))

void *volatile sink;
static volatile int calls; /* keeps the functions distinct, and their calls from being jumps */

STEP static void hold(size_t size) {
    sink = malloc(size);
    free(sink);
    calls += 1;
}

STEP static void map(size_t size) {
    void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) exit(1);
    sink = memset(start, 1, size);
}

STEP static void lose_on_even(size_t size) {
    sink = malloc(size);
    calls += 2;
}

STEP static void lose_on_odd(size_t size) {
    sink = malloc(size);
    calls += 3;
}

STEP static void *new_leaf(void) {
    sink = calloc(1, 1000);
    return sink;
}

STEP static void new_tree(void) {
    void *volatile *owner = calloc(3, sizeof *owner);
    for (int i = 0; i < 3; i++) owner[i] = new_leaf();
    sink = (void *)owner;
}

STEP static void stop_helper(int number) {
    int ready[2];
    char byte = 0;
    if (pipe(ready)) exit(1);
    pid_t helper = fork();
    if (helper == 0) {
        sink = malloc(64);
        if (write(ready[1], &byte, 1) != 1) _exit(1);
        for (;;) pause();
    }
    if (helper < 0 || read(ready[0], &byte, 1) != 1) exit(1);
    kill(helper, number);
    waitpid(helper, NULL, 0);
}

int main(int argc, char **argv) {
    int rank = getenv("PMI_RANK")               ? atoi(getenv("PMI_RANK"))
               : getenv("OMPI_COMM_WORLD_RANK") ? atoi(getenv("OMPI_COMM_WORLD_RANK"))
                                                : 0;
    for (int i = 1; i < argc; i++) {
        const char *word = argv[i];
        if (word[0] && word[1] == ':') {
            if (word[0] - '0' != rank) continue;
            word += 2;
        }
        const char *value = strchr(word, '=') ? strchr(word, '=') + 1 : "";
        if (!strncmp(word, "hold=", 5)) hold((size_t)atoi(value) << 10);
        if (!strncmp(word, "lose=", 5)) (rank % 2 ? lose_on_odd : lose_on_even)(atoi(value));
        if (!strncmp(word, "map=", 4)) map((size_t)atoi(value) << 20);
        if (!strcmp(word, "tree")) new_tree();
        if (!strncmp(word, "helper=", 7)) stop_helper(atoi(value));
        while (!strncmp(word, "await=", 6) && access(value, F_OK) != 0) usleep(2000);
        if (!strncmp(word, "touch=", 6)) close(open(value, O_WRONLY | O_CREAT, 0600));
        if (!strncmp(word, "raise=", 6)) raise(atoi(value));
        sink = NULL;
    }
    char line[64];
    int length = snprintf(line, sizeof line, "%d %.40s\n", getpid(), argv[argc - 1]);
    return write(STDOUT_FILENO, line, length) != length;
}
