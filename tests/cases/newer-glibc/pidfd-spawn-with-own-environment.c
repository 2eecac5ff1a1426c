// The program starts itself twice with an environment of its own, by pidfd_spawn and pidfd_spawnp,
// which came with glibc 2.39. Both children must be profiled, as they are with posix_spawn, which
// stands in on older versions.
// expect: work_in_child alloc_count 2
// expect: work_in_child alloc_bytes 1400
#define _GNU_SOURCE
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

#if __GLIBC_PREREQ(2, 39)
#define SPAWN pidfd_spawn
#define SPAWN_FROM_PATH pidfd_spawnp
#else
#define SPAWN posix_spawn
#define SPAWN_FROM_PATH posix_spawnp
#endif

void *volatile sink;

__attribute__((noipa)) void work_in_child(void) { sink = malloc(700); }

int main(int argc, char **argv) {
    if (argc > 1) {
        work_in_child();
        return 0;
    }
    char *arguments[] = {argv[0], "child", NULL};
    char *environment[] = {"ROLE=child", NULL};
    int child;
    if (SPAWN(&child, argv[0], NULL, NULL, arguments, environment)) return 1;
    if (SPAWN_FROM_PATH(&child, argv[0], NULL, NULL, arguments, environment)) return 1;
    while (wait(NULL) > 0) continue;
    puts("2 children ended");
    return 0;
}
