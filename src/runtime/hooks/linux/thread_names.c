/* How the runtime learns that a thread has a new name. */
#include "runtime/core/thread_names.h"

#include <pthread.h>

#include "runtime/os/linux/linux.h"
#include "runtime/util/text.h"

uintptr_t os_thread_handle(void) { return (uintptr_t)pthread_self(); }

static bool copy_line(void *out, char *line) {
    struct text name = text_in(out, OS_THREAD_NAME_SIZE);
    text_add(&name, line);
    return false;
}

bool os_name_of_thread(uint32_t id, char out[OS_THREAD_NAME_SIZE]) {
    out[0] = '\0';
    if (id == os_thread_id()) {
        os_thread_name(out, OS_THREAD_NAME_SIZE);
        return true;
    }
    char buffer[64];
    struct text path = text_in(buffer, sizeof buffer);
    text_add(&path, "/proc/self/task/");
    text_add_number(&path, id);
    text_add(&path, "/comm");
    char line[2 * OS_THREAD_NAME_SIZE];
    return proc_each_line(buffer, line, sizeof line, copy_line, out) && out[0];
}

EXPORTED int pthread_setname_np(pthread_t thread, const char *name) {
    int failure = OS_NEXT(pthread_setname_np)(thread, name);
    if (!failure) thread_was_named((uintptr_t)thread, name);
    return failure;
}
