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

/* A library between cairn and libc may wrap the same function, and look up the next one only at its
 * first call. It would find the hook, and the two would call each other for ever. */
void rebind_libc_to_export(const char *name, void *hook, void *next) {
    static void *original;
    if (os_module_at((uintptr_t)next) == os_system_library())
        os_rebind(os_system_library(), &(struct os_rebinding){name, hook, &original}, 1, false);
}

void rebind_past_exports(const char *const *names, size_t count) {
    struct os_rebinding rebindings[count];
    void *hooks[count];
    for (size_t i = 0; i < count; i++) {
        hooks[i] = NULL;
        rebindings[i] = (struct os_rebinding){names[i], os_next_function(names[i]), &hooks[i]};
    }
    os_rebind(os_module_at((uintptr_t)rebind_past_exports), rebindings, count, true);
}
