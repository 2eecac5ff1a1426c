/* Forks 200 children, each of which allocates once. */
#include <sys/wait.h>

#include "../common/site.h"

int main(void) {
    for (int i = 0; i < 200; i++) {
        if (fork() == 0) _exit(!keep(malloc(100)));
        int status;
        CHECK(wait(&status) > 0 && status == 0);
    }
    return 0;
}
