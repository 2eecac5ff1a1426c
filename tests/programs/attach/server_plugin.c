/* A library for server.c. With SLOW, its constructor waits for a file named `go`. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

void *plugin_make(void) {
    void *volatile block = malloc(4321);
    return block;
}

#ifdef SLOW
__attribute__((constructor)) static void wait_for_file(void) {
    close(creat("loading", 0600));
    while (access("go", F_OK) != 0) usleep(1000);
}
#endif
