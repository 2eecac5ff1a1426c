/* Obeys one-letter commands on standard input, and answers each with its process id. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

static void *volatile sink;
static char **arguments;

__attribute__((noinline)) void take_order(void) {
    sink = malloc(1000);
    free(sink);
    sink = NULL;
}

static void fill_disk(void) {
    static char noise[1 << 16];
    int filler = creat("filler", 0600);
    if (filler < 0 || getrandom(noise, sizeof noise, 0) < 0) exit(1);
    for (int round = 0; round < 4; round++) {
        syncfs(filler); /* written pages need new blocks from now on */
        while (write(filler, noise, sizeof noise) > 0) continue;
        while (write(filler, noise, 4096) > 0) continue;
    }
    close(filler);
}

static void *serve(void *answers_first) {
    pthread_t thread;
    for (char command = '.'; answers_first || read(0, &command, 1) == 1; answers_first = NULL) {
        switch (command) {
        case 'o': take_order(); break;
        case 'D': fill_disk(); break;
        case 'c':
            for (int fd = 3; fd < 1024; fd++) close(fd);
            break;
        case 'u': /* now only root may read its mappings */
            if (setuid(65534) != 0) exit(1);
            break;
        case 'm': pthread_create(&thread, NULL, serve, "yes"); pthread_exit(NULL);
        case 'e': execl(arguments[0], arguments[0], "again", (char *)NULL); exit(1);
        case 'E': execl("/absent", "absent", (char *)NULL); break;
        case 'd': /* as a daemon */
            if (fork()) _exit(0);
            break;
        case 'k': raise(SIGKILL); break;
        case 'x': exit(0);
        default: break;
        }
        char line[16];
        if (write(1, line, (size_t)snprintf(line, sizeof line, "%d\n", getpid())) < 0) break;
    }
    exit(0);
}

int main(int count, char **words) {
    arguments = words;
    serve(count > 1 ? "yes" : NULL);
}
