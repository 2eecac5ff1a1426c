// neighbours SCENE: blocks that an allocator library lays end to end, or gives out by way of
// malloc.
#include <cstring>
#include <utility>

#include "../common/site.h"

static void *volatile global;

SITE static void aligned_new() {
    struct alignas(64) Line {
        char bytes[128];
    };
    for (int i = 0; i < 50; i++) keep(new Line);
}

// The freed block starts where the lost one ends.
SITE static void dangling() {
    void *lost = malloc(1024);
    void *freed = malloc(1024);
    if (lost > freed) std::swap(lost, freed);
    keep(lost);
    global = freed;
    free(freed);
}

SITE static void stack_top() { global = static_cast<char *>(keep(malloc(65536))) + 65536; }

int main(int argc, char **argv) {
    const char *scene = argv[argc - 1];
    if (std::strcmp(scene, "aligned_new") == 0) aligned_new();
    if (std::strcmp(scene, "dangling") == 0) dangling();
    if (std::strcmp(scene, "stack_top") == 0) stack_top();
    return 0;
}
