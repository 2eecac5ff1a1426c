/* steady-heaps CHILDREN BLOCKS ROUNDS: each child holds so many blocks of 1,000 bytes, and replaces
 * them all so many times. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void *volatile blocks[1 << 16];

int main(int count, char **arguments) {
    int held = atoi(arguments[2]);
    for (int child = 0; child < atoi(arguments[1]); child++) {
        if (fork() == 0) {
            for (int i = 0; i < held * atoi(arguments[count - 1]); i++) {
                free(blocks[i % held]);
                blocks[i % held] = malloc(1000);
            }
            _exit(0);
        }
        wait(NULL);
    }
}
