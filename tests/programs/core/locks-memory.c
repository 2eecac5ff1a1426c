/* locks-memory FLAGS: calls mlockall, and tells what that did to mappings of its own. */
#include "../common/paths.h"
#include <errno.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

enum { PIECE = 256 << 10 };

static char *map_piece(void) {
    return mmap(NULL, PIECE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void describe(const char *name, const char *piece) {
    FILE *file = fopen("/proc/self/smaps", "r");
    CHECK(file);
    char line[512];
    int is_inside = 0;
    while (fgets(line, sizeof line, file) && !(is_inside && strstr(line, "VmFlags:"))) {
        uintptr_t start, end;
        if (sscanf(line, "%lx-%lx ", &start, &end) == 2)
            is_inside = (uintptr_t)piece - start < end - start;
    }
    fclose(file);
    unsigned char resident = 0;
    CHECK(mincore((void *)((uintptr_t)piece & -getpagesize()), 1, &resident) == 0);
    printf("%s: locked %d, on fault %d, resident %d\n", name, !!strstr(line, " lo"),
           !!strstr(line, " lf"), resident & 1);
}

int main(int count, char **arguments) {
    CHECK(count >= 2);
    char *before = map_piece();
    for (int i = 1; i < count; i++) {
        int flags = atoi(arguments[i]);
        long result = arguments[i][0] == '+' ? syscall(SYS_mlockall, flags) : mlockall(flags);
        printf("mlockall: %s\n", result ? strerror(errno) : "done");
    }
    for (unsigned path = 0; path < 1U << 14; path++) free(follow_path(path, 14));
    describe("before", before);
    describe("stack", (char *)&before);
    describe("after", map_piece());
    int pieces = 0;
    while (pieces < 64 && map_piece() != MAP_FAILED) pieces++;
    printf("%d\n", pieces);
    return 0;
}
