/* endings BLOCKS HOW [child]: allocates, then ends as HOW says: with that exit status, by `abort`,
 * or, with `wait`, when it is killed. With `child`, a forked child does all that. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

void *volatile records[1000];

int main(int argc, char **argv) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    if (argc > 3 && fork()) return wait(NULL) < 0;
    for (int i = 0; i < atoi(argv[1]); i++) records[i] = malloc(10000);
    if (!strcmp(argv[2], "abort")) abort();
    if (!strcmp(argv[2], "wait")) {
        fclose(fopen("ready", "w"));
        pause();
    }
    return atoi(argv[2]);
}
