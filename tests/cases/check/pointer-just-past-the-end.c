// A stack that grows downwards is known only by its top, just past the end of its block: it is
// reachable. The dropped block is lost, though malloc's own pointer to its free space lies just
// past that one's end.
// expect: make_stack reachable_bytes 1000
// expect: real_leak lost_bytes 4096
#include <stdio.h>
#include <stdlib.h>

#define FRAME __attribute__((noipa))
enum { STACK_SIZE = 1000 };
char *volatile stack_top;
void *volatile sink;

FRAME void make_stack(void) { stack_top = (char *)malloc(STACK_SIZE) + STACK_SIZE; }

FRAME void real_leak(void) {
    sink = malloc(4096);
    sink = NULL;
}

int main(void) {
    puts("starting");
    make_stack();
    real_leak();
    return 0;
}
