/* Loses 5,000 bytes in font_cache and 30 in real_leak. RULES and OPTIONS are built into it. */
#include <stdlib.h>
#include <string.h>

void *volatile sink;

#ifdef RULES
const char *__lsan_default_suppressions(void) { return RULES; }
#endif
#ifdef OPTIONS
const char *__lsan_default_options(void) { return OPTIONS; }
#endif

__attribute__((noinline)) void font_cache(void) { sink = malloc(5000); }
__attribute__((noinline)) void real_leak(void) { sink = malloc(30); }

int main(void) {
    char *options = getenv("LSAN_OPTIONS");
    if (options) memset(options, 'x', strlen(options)); /* as setting a process's title does */
    font_cache();
    real_leak();
    sink = NULL;
    return 0;
}
