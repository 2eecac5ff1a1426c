/* growth CASE: buffers that grow by realloc. test_churn.py defines ADVISED as the advised size. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef ADVISED
#define ADVISED 0
#endif
#define SITE __attribute__((noinline)) static

enum { BUFFERS = 2000 };
char *kept[BUFFERS];

SITE char *fill(size_t length, size_t first, size_t step) {
    char *buffer = NULL;
    for (size_t capacity = 0, used = 0; used < length; used += 8) {
        if (used == capacity) {
            capacity =
                !capacity ? (ADVISED ? ADVISED : first) : capacity + (step ? step : capacity);
            buffer = realloc(buffer, capacity); /* doubling step uneven */
        }
        memset(buffer + used, 'x', 8);
    }
    return buffer;
}

/* The first block comes from another line, so reserving leaves no call of realloc at all. */
SITE char *fill_after_malloc(size_t length) {
    size_t capacity = ADVISED ? ADVISED : 1024;
    char *buffer = malloc(capacity);
    for (size_t used = 0; used < length; used += 8) {
        if (used == capacity) buffer = realloc(buffer, capacity *= 2); /* after_malloc */
        memset(buffer + used, 'x', 8);
    }
    return buffer;
}

SITE char *read_line(FILE *file) {
    size_t size = ADVISED;
    char *line = size ? malloc(size) : NULL;
    rewind(file);
    if (getline(&line, &size, file) < 0) abort(); /* getline */
    return line;
}

int main(int argc, char **argv) {
    static char text[4000], chunk[128];
    FILE *file = tmpfile();
    if (argc != 2 || !file) return 2;
    setvbuf(file, chunk, _IOFBF, sizeof chunk);
    fwrite(memset(text, 'x', sizeof text), 1, sizeof text, file);
    for (size_t i = 0; i < BUFFERS; i++) {
        if (!strcmp(argv[1], "doubling")) kept[i] = fill(16000, 64, 0);
        if (!strcmp(argv[1], "step")) kept[i] = fill(3000, 200, 200);
        if (!strcmp(argv[1], "uneven")) kept[i] = fill(i % 200 ? 400 + i % 7 * 80 : 1 << 20, 16, 0);
        if (!strcmp(argv[1], "after_malloc")) kept[i] = fill_after_malloc(4000);
        if (!strcmp(argv[1], "getline")) kept[i] = read_line(file);
    }
    return fclose(file);
}
