// Each function makes several kinds of call, which are one frame when there are no lines.
#include <cstdlib>
#include <cstring>

#define KEPT __attribute__((noinline))
#define LOSE(block) (sink = (block), sink = nullptr)

void *volatile sink;
const char *volatile word = "word";

extern "C" {
KEPT void with_malloc() {
    free(sink = strdup(word));
    delete static_cast<int *>(sink = new int);
    LOSE(malloc(100));
}

KEPT void with_new() {
    free(sink = strdup(word));
    free(sink = calloc(1, 1));
    LOSE(new char[20]);
}
}

__attribute__((constructor)) static void before_main() { LOSE(malloc(3)); }

KEPT void wipe_stack() {
    char area[8192];
    explicit_bzero(area, sizeof area);
}

int main() {
    with_malloc();
    with_new();
    wipe_stack();
}
