/* Exit handlers run last to first, so cairn's must come before the program's own. Its destructors,
 * and its libraries' atexit handlers, are run by a handler that is registered just before main. */
#include <stdlib.h>

#include "runtime/hooks/linux/lifecycle.h"
#include "runtime/os/linux/libc.h"

/* Between a handler and the program: exit, and the function that runs the handlers. */
enum { FRAMES_OF_EXIT = 2 };

static void at_exit(int status, void *unused) {
    (void)unused;
    lifecycle_end(status, FRAMES_OF_EXIT);
}

void libc_watch_exit(void) { OS_NEXT(on_exit)(at_exit, NULL); }

EXPORTED int on_exit(void (*handler)(int status, void *argument), void *argument) {
    lifecycle_watch_exit();
    return OS_NEXT(on_exit)(handler, argument);
}
