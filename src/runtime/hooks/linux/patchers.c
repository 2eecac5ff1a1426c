#include "runtime/hooks/linux/patchers.h"

#include <link.h>
#include <unistd.h>

#include "runtime/util/text.h"

/* In assembly: it jumps to what before_dlsym returns, since RTLD_NEXT depends on the caller. */
INTERNAL void *hook_dlsym(void *handle, const char *name);
void *before_dlsym(void *handle, const char *name, uintptr_t caller);

static const struct os_rebinding *watched;
static size_t watched_count;
static bool has_given_original;
static void *next_dlsym;

/* MPICH and Intel MPI may have UCX or libfabric built in. */
static bool is_patcher(const struct link_map *module) {
    static const char *const prefixes[] = {"libucm", "libopen-pal", "mca_patcher_", "libfabric",
                                           "libmpi"};
    for (size_t i = 0; module && i < COUNT_OF(prefixes); i++)
        if (text_after(text_base_name(module->l_name), prefixes[i])) return true;
    return false;
}

static void *original_of(const char *name) {
    for (size_t i = 0; i < watched_count; i++)
        if (strcmp(watched[i].name, name) == 0) return *watched[i].original;
    return NULL;
}

static void *give_original(void *handle, const char *name) {
    (void)handle;
    STORE_RELAXED(has_given_original, true);
    return original_of(name);
}

/* UCX then wants a function to call, not one to patch, and the hook will do. */
static bool ucx_changes_slots(void) {
    for (char **entry = environ; entry && *entry; entry++) {
        const char *mode = text_value_of(*entry, "UCX_MEM_MMAP_HOOK_MODE");
        if (mode) return strcmp(mode, "reloc") == 0;
    }
    return false;
}

void *before_dlsym(void *handle, const char *name, uintptr_t caller) {
    (void)handle;
    bool will_patch = original_of(name) && is_patcher(os_module_at(caller)) && !ucx_changes_slots();
    return will_patch ? (void *)give_original : next_dlsym;
}

bool patcher_calls_hook(os_module module, const char *name) {
    return original_of(name) && is_patcher(module) && !LOAD_RELAXED(has_given_original);
}

void patchers_watch(const struct os_rebinding *rebindings, size_t count) {
    static const struct os_rebinding lookup = {"dlsym", (void *)hook_dlsym, &next_dlsym};
    watched = rebindings;
    watched_count = count;
    os_module library = os_module_at((uintptr_t)os_next_function("dlsym"));
    if (library) os_rebind(library, &lookup, 1, true);
}
