/* Hooks on the ways into an allocator that do not pass through the exported functions. */
#include "runtime/hooks/linux/heap/allocators.h"

#include "runtime/base/lock.h"
#include "runtime/hooks/linux/rebind.h"
#include "runtime/hooks/linux/startup.h"
#include "runtime/profile/storage.h"
#include "runtime/sources/heap/calls.h"
#include "runtime/sources/heap/entry_points.h"
#include "runtime/sources/heap/heap.h"
#include "runtime/sources/watch.h"

#define DEFINE_HOOK(system, name, shape, size, count)                                      \
    static struct entry_point entry_##name = {shape, size, count, system, NULL, 0};        \
    static uintptr_t hook_##name(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d,       \
                                 uintptr_t e) {                                            \
        return record_call(&(struct call){&entry_##name, {a, b, c, d, e}, ARCH_CALLER()}); \
    }
#define AS_SYSTEM_HOOK(...) DEFINE_HOOK(true, __VA_ARGS__)
#define AS_HOOK(...) DEFINE_HOOK(false, __VA_ARGS__)
#define AS_REBINDING(name, shape, size, count) {#name, (void *)hook_##name, &entry_##name.next},

SYSTEM_ENTRY_POINTS(AS_SYSTEM_HOOK)
SYSTEM_SECOND_NAMES(AS_SYSTEM_HOOK)
EXTRA_ENTRY_POINTS(AS_HOOK)

static const struct os_rebinding system_names[] = {SYSTEM_ENTRY_POINTS(AS_REBINDING)};
static const struct os_rebinding second_names[] = {SYSTEM_SECOND_NAMES(AS_REBINDING)};
static const struct os_rebinding extras[] = {EXTRA_ENTRY_POINTS(AS_REBINDING)};

const struct os_rebinding *allocators_extras(size_t *count) {
    *count = COUNT_OF(extras);
    return extras;
}

static void warn_of_missing_hooks(void) {
    storage_note(NOTE_WARNING,
                 "some of the allocator's functions could not be hooked, so their blocks are "
                 "missing; allow mprotect on libraries in the security policy");
}

static void rebind(os_module module, const struct os_rebinding *rebindings, size_t count,
                   bool loaded_too) {
    if (module && !os_rebind(module, rebindings, count, loaded_too)) warn_of_missing_hooks();
}

/* Only the first library to define a name is ever bound to it. */
static void hook_extras_of(os_module module) {
    if (module == os_system_library() || !os_module_function(module, "malloc")) return;
    struct os_rebinding unhooked[COUNT_OF(extras)];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(extras); i++)
        if (!*extras[i].original) unhooked[count++] = extras[i];
    rebind(module, unhooked, count, true);
    if (!mimalloc_heaps_hook(module)) warn_of_missing_hooks();
}

void watch_allocator_extras(bool program_has_malloc) {
    os_each_later_module(hook_extras_of);
    if (program_has_malloc) rebind(os_system_library(), second_names, COUNT_OF(second_names), true);
}

static void hook_system_library(void *hooked) {
    if (!*(bool *)hooked) rebind(os_system_library(), system_names, COUNT_OF(system_names), false);
    STORE_RELEASE(*(bool *)hooked, true);
}

void watch_libc_allocator(void) {
    static bool hooked;
    if (heap.group && !LOAD_ACQUIRE(hooked)) run_locked(hook_system_library, &hooked);
}

/* Even a hook that only jumps on costs a busy allocator's caller a few per cent. The loader has
 * looked up its own free already, so unloads are still noticed. */
void heap_bypass_if_unused(void) {
    static const char *const names[] = {"malloc", "calloc", "realloc", "free"};
    if (!cairn_has_event("MEMLEAK")) rebind_past_exports(names, COUNT_OF(names));
}
