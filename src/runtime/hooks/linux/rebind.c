#include "runtime/hooks/linux/rebind.h"

#include "runtime/hooks/linux/children/children.h"

bool rebind_libc(const struct os_rebinding *rebindings, size_t count) {
    /* Before glibc 2.34, threads and real-time calls had libraries of their own. */
    static const char *const parts[][2] = {{"__pthread_key_create", "pthread_cancel"},
                                           {"__mq_open_2", "aio_suspend"}};
    os_module library = os_system_library();
    bool fine = os_rebind(library, rebindings, count, true);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        os_module part = os_module_at((uintptr_t)os_next_function(parts[i][0]));
        if (part && part != library && os_module_function(part, parts[i][1]))
            fine &= os_rebind(part, rebindings, count, true);
    }
    children_follow_rebinding();
    return fine;
}
