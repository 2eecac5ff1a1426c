/* Looks for pidfd_spawn as Rust and systemd do, and with it starts a child that has an environment
 * of its own. Prints which ways of looking found it. */
#include <dlfcn.h>
#include <spawn.h>
#include <sys/wait.h>

#include "../common/site.h"

__typeof__(posix_spawn) pidfd_spawnp __attribute__((weak));

SITE void in_child(void) { keep(malloc(700)); }

int main(int count, char **words) {
    if (count > 1) {
        in_child();
        return 0;
    }
    __typeof__(&posix_spawn) ways[] = {pidfd_spawnp, dlsym(RTLD_DEFAULT, "pidfd_spawn")};
    for (int i = 0; i < 2; i++) {
        int child = 0;
        if (!ways[i]) continue;
        CHECK(ways[i](&child, words[0], NULL, NULL, (char *[]){words[0], "child", NULL},
                      (char *[]){NULL}) == 0);
        CHECK(wait(NULL) > 0);
        puts("found");
    }
    return 0;
}
