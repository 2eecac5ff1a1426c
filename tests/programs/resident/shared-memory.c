/* Touches 32 MiB of a memfd or of System V shared memory, and then exits, or waits to be killed. */
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

enum { SIZE = 32 << 20 };

static void *map_memfd(void) {
    int fd = memfd_create("buffer", 0);
    if (ftruncate(fd, SIZE) != 0) abort();
    return mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
}

static void *attach_segment(void) {
    int id = shmget(IPC_PRIVATE, SIZE, 0600);
    void *start = shmat(id, NULL, 0);
    shmctl(id, IPC_RMID, NULL);
    return start;
}

int main(int count, char **arguments) {
    void *start = strcmp(arguments[1], "memfd") == 0 ? map_memfd() : attach_segment();
    if (start == MAP_FAILED) abort();
    memset(start, 1, SIZE);
    printf("%d\n", getpid());
    fflush(stdout);
    if (count > 2) pause();
    return 0;
}
