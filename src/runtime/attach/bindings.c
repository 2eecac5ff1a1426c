#include "runtime/attach/bindings.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "runtime/hooks/linux/heap/allocators.h"
#include "runtime/hooks/linux/system_calls.h"
#include "runtime/sources/heap/entry_points.h"
#include "runtime/sources/watch.h"

/* These are the runtime's own definitions: it is linked to prefer them. */
#define AS_EXPORTED_HOOK(name, ...) {#name, (void *)(name), &(void *){NULL}},
#define AS_ATTACHED_HOOK(name, ...) {#name, (void *)attached_##name, &(void *){NULL}},
#define OTHER_HOOKS(X) X(confstr, ) X(prctl, ) X(syscall, ) X(mlockall, )
// clang-format off
static const struct os_rebinding exported[] = {
    BUSY_ENTRY_POINTS(AS_ATTACHED_HOOK)
    ALIGNED_ENTRY_POINTS(AS_EXPORTED_HOOK)
    OTHER_HOOKS(AS_EXPORTED_HOOK)
};
// clang-format on

enum { MAX_BINDINGS = 160 };

/* The hooks for one module's functions, and the rebindings that undo them. */
static struct set {
    os_module module;
    size_t count;
    struct os_rebinding forward[MAX_BINDINGS], back[MAX_BINDINGS];
    void *hooks[MAX_BINDINGS];
} sets[COUNT_OF(exported)] SPARSE;

static void add(os_module module, struct os_rebinding rebinding) {
    void *original = module ? os_module_function(module, rebinding.name) : NULL;
    if (!original) return;
    struct set *set = sets;
    while (set->module && set->module != module) set++;
    if (set->count == MAX_BINDINGS) return;
    set->module = module;
    set->hooks[set->count] = rebinding.replacement;
    set->back[set->count] =
        (struct os_rebinding){rebinding.name, original, &set->hooks[set->count]};
    set->forward[set->count++] = rebinding;
}

static os_module definer_of(const char *name) {
    return os_module_at((uintptr_t)os_next_function(name));
}

/* Once: afterwards, looking a name up may find the hook. */
static void find_definitions(void) {
    watch_malloc();
    system_calls_find_originals();
    confstr(_CS_PATH, NULL, 0); /* it looks up the real one at its first call */
    for (size_t i = 0; i < COUNT_OF(exported); i++) add(definer_of(exported[i].name), exported[i]);
    os_module allocator = definer_of("malloc");
    size_t count = 0;
    const struct os_rebinding *extras = allocators_extras(&count);
    for (size_t i = 0; i < count && allocator != os_system_library(); i++)
        add(allocator, extras[i]);
}

static bool apply(bool forward) {
    bool ok = true;
    for (int imports = 0; imports <= 1; imports++) {
        /* Symbols come first. A library that is being loaded may have bound the old ones, and its
         * pages cannot be protected as usual until the loader has done with it. */
        if (imports) os_wait_for_loader();
        for (const struct set *set = sets; set < sets + COUNT_OF(sets) && set->module; set++) {
            const struct os_rebinding *rebindings = forward ? set->forward : set->back;
            ok &= os_rebind(set->module, rebindings, set->count, imports);
            if (imports) ok &= os_rebind_loader(rebindings, set->count);
        }
    }
    return ok;
}

bool bindings_install(void) {
    if (!sets[0].module) find_definitions();
    return apply(true);
}

void bindings_remove(void) { apply(false); }
