/* musl runs destructors after all exit handlers, in the reverse order of the constructors, so the
 * runtime's destructor comes last. Nothing tells it the status, which is noted on each way in. */
#include <err.h>
#include <stdlib.h>

#include "runtime/hooks/linux/lifecycle.h"
#include "runtime/os/linux/libc.h"

typedef int main_function(int count, char **arguments, char **environment);

static main_function *programs_main;
static bool is_watching;

void libc_watch_exit(void) { is_watching = true; }

__attribute__((destructor)) static void after_destructors(void) {
    if (is_watching) lifecycle_end_as_noted();
}

EXPORTED void exit(int status) {
    NOTE_EXIT(status);
    OS_NEXT(exit)(status);
    __builtin_unreachable();
}

static int run_main(int count, char **arguments, char **environment) {
    exit(programs_main(count, arguments, environment));
}

EXPORTED int __libc_start_main(main_function *routine, int count, char **arguments, void *init,
                               void *fini, void *loader_fini);
int __libc_start_main(main_function *routine, int count, char **arguments, void *init, void *fini,
                      void *loader_fini) {
    programs_main = routine;
    return OS_NEXT(__libc_start_main)(run_main, count, arguments, init, fini, loader_fini);
}

#define DEFINE_COMPLAINTS(name)                                           \
    EXPORTED void v##name(int status, const char *format, va_list rest) { \
        NOTE_EXIT(status);                                                \
        OS_NEXT(v##name)(status, format, rest);                           \
        __builtin_unreachable();                                          \
    }                                                                     \
    EXPORTED void name(int status, const char *format, ...) {             \
        va_list rest;                                                     \
        va_start(rest, format);                                           \
        v##name(status, format, rest);                                    \
    }

DEFINE_COMPLAINTS(err)
DEFINE_COMPLAINTS(errx)
