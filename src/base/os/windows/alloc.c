#include "base/alloc.h"

#include "base/text.h"

static const char *program_name = "";

/* The heap has no setting that would keep freed pages. */
void alloc_expect(size_t size) { (void)size; }

void xmalloc_set_program_name(const char *name) { program_name = name; }

void xmalloc_failed(size_t size) {
    fprintf(stderr, "%s: out of memory allocating %zu bytes\n", program_name, size);
    exit(EXIT_FAILURE);
}

static void *or_fail(void *block, size_t size) {
    if (!block) xmalloc_failed(size);
    return block;
}

void *xmalloc(size_t size) { return or_fail(malloc(size ? size : 1), size); }

void *xcalloc(size_t count, size_t size) {
    return or_fail(calloc(count ? count : 1, size ? size : 1), count * size);
}

void *xrealloc(void *block, size_t size) { return or_fail(realloc(block, size ? size : 1), size); }

void *xmemdup(const void *bytes, size_t copied, size_t size) {
    return memcpy(xcalloc(size, 1), bytes, copied);
}

char *xstrdup(const char *text) { return xstrndup(text, strlen(text)); }

char *xstrndup(const char *text, size_t most) {
    size_t length = strnlen(text, most);
    return xmemdup(text, length, length + 1);
}

char *reconcat(char *old, const char *first, ...) {
    va_list parts;
    size_t size = 1;
    va_start(parts, first);
    for (const char *part = first; part; part = va_arg(parts, const char *)) size += strlen(part);
    va_end(parts);
    char *joined = xcalloc(size, 1);
    char *end = joined;
    va_start(parts, first);
    for (const char *part = first; part; part = va_arg(parts, const char *))
        end = stpcpy(end, part);
    va_end(parts);
    free(old);
    return joined;
}

int countargv(char *const *words) {
    int count = 0;
    while (words && words[count]) count++;
    return count;
}

void alloc_expect_repeats(void) {}
