/* Allocates before, during and after a pause, and prints what cairn_is_active said. C and C++. */
#include <cairn/cairn.h>
#include <stdio.h>
#include <stdlib.h>

static void *volatile block;

int main(void) {
    errno = ERANGE;
    int at_start = cairn_is_active();
    void *early = block = malloc(1000);
    cairn_pause();
    cairn_pause();
    int in_pause = cairn_is_active();
    void *unseen = block = malloc(20000);
    free(early);
    cairn_resume();
    int at_end = cairn_is_active();
    free(unseen);
    block = malloc(300);
    cairn_pause();
    if (errno != ERANGE) return 1;
    printf("%d %d %d\n", at_start, in_pause, at_end);
    return 0;
}
