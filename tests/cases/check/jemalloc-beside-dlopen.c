// Under jemalloc, the loader's record of a library opened with dlopen lies in the allocator's
// memory. That must not make the rest of that memory a root: all 20 dropped blocks are lost.
// link: -Wl,--no-as-needed -ljemalloc -ldl
// expect: drop_requests lost_count 20
// expect: drop_requests lost_bytes 1540
// expect: keep_settings reachable_bytes 500
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#define FRAME __attribute__((noipa))
void *volatile settings, *volatile sink;

FRAME void keep_settings(void) { settings = malloc(500); }

FRAME void drop_requests(void) {
    for (int i = 0; i < 20; i++) sink = malloc(77);
    sink = NULL;
}

int main(void) {
    if (!dlopen("libz.so.1", RTLD_NOW)) return 1;
    keep_settings();
    drop_requests();
    puts("library loaded");
    return 0;
}
