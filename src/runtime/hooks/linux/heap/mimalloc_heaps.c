/* The heaps that a program makes with mimalloc, whose blocks count like any. */
#include "runtime/hooks/linux/heap/allocators.h"

#include "runtime/sources/heap/calls.h"
#include "runtime/sources/heap/entry_points.h"
#include "runtime/sources/heap/record.h"
#include "runtime/sources/heap/sampling.h"
#include "runtime/sources/leaks/os/linux/library_heap.h"

#define AS_HOOK(name, shape, size, count, block)                                                  \
    static struct entry_point entry_##name = {shape, size, count, false, NULL, block};            \
    static uintptr_t hook_##name(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, \
                                 uintptr_t f) {                                                   \
        return record_call(&(struct call){&entry_##name, {a, b, c, d, e, f}, ARCH_CALLER()});     \
    }
#define AS_REBINDING(name, ...) {#name, (void *)hook_##name, &entry_##name.next},

MIMALLOC_HEAP_ENTRY_POINTS(AS_HOOK)

static struct entry_point entry_realpath = {COPIES, -1, -1, false, NULL, 0};
static struct entry_point entry_heap_realpath = {COPIES, -1, -1, false, NULL, 0};

/* These two allocate only if they are given no buffer. */
static uintptr_t hook_realpath(uintptr_t name, uintptr_t buffer) {
    return buffer ? ((__typeof__(hook_realpath) *)entry_realpath.next)(name, buffer)
                  : record_call(&(struct call){&entry_realpath, {name}, ARCH_CALLER()});
}

static uintptr_t hook_heap_realpath(uintptr_t owner, uintptr_t name, uintptr_t buffer) {
    return buffer
               ? ((__typeof__(hook_heap_realpath) *)entry_heap_realpath.next)(owner, name, buffer)
               : record_call(&(struct call){&entry_heap_realpath, {owner, name}, ARCH_CALLER()});
}

typedef bool block_visitor(const void *owner, const void *area, void *block, size_t size,
                           void *context);
static bool (*visit_blocks)(const void *owner, bool each_block, block_visitor *visit,
                            void *context);
static void (*next_destroy)(void *owner);
static void *(*backing_heap)(void);

static void free_nothing(void) {}

/* An aligned block starts inside the one that mimalloc lists. Few blocks of a sampled heap are
 * recorded, so there only the places that plain alignment gives are tried. */
static bool record_release(const void *owner, const void *area, void *block, size_t size,
                           void *caller) {
    static const struct entry_point release = {RELEASES, -1, -1, false, (void *)free_nothing, 0};
    (void)owner, (void)area;
    uintptr_t start = (uintptr_t)block;
    for (uintptr_t at = start; block && at - start < size;
         at += sampling_is_on() ? at & -at : sizeof at) {
        if (!block_is_recorded(at)) continue;
        record_call(&(struct call){&release, {at}, *(const struct frame_state *)caller});
        break;
    }
    return true;
}

/* It frees all of a heap's blocks at once, unless that is the thread's own. */
static void hook_destroy(void *owner) {
    struct frame_state caller = ARCH_CALLER();
    if (heap.group && owner && owner != backing_heap())
        visit_blocks(owner, true, record_release, &caller);
    next_destroy(owner);
}

/* The shorter form takes only the first six arguments. */
typedef bool manager(void *start, size_t size, bool is_committed, bool is_large, bool is_zero,
                     int node, bool is_exclusive, void *id);
static manager *next_manage, *next_manage_ex;

static bool note_arena(bool is_taken, void *start, size_t size) {
    if (is_taken) library_heap_add_arena((struct address_range){(uintptr_t)start, size});
    return is_taken;
}

static bool hook_manage(void *start, size_t size, bool is_committed, bool is_large, bool is_zero,
                        int node) {
    return note_arena(next_manage(start, size, is_committed, is_large, is_zero, node, false, NULL),
                      start, size);
}

static bool hook_manage_ex(void *start, size_t size, bool is_committed, bool is_large, bool is_zero,
                           int node, bool is_exclusive, void *id) {
    return note_arena(
        next_manage_ex(start, size, is_committed, is_large, is_zero, node, is_exclusive, id), start,
        size);
}

static bool (*next_manage_memory)(void *start, size_t size, bool is_committed, bool is_pinned,
                                  bool is_zero, int node, bool is_exclusive, void *commit,
                                  void *context, void *id);

static bool hook_manage_memory(void *start, size_t size, bool is_committed, bool is_pinned,
                               bool is_zero, int node, bool is_exclusive, void *commit,
                               void *context, void *id) {
    return note_arena(next_manage_memory(start, size, is_committed, is_pinned, is_zero, node,
                                         is_exclusive, commit, context, id),
                      start, size);
}

/* mimalloc's other functions end in a jump to these. Such a call would get a second chance of being
 * sampled, so the library's own calls are not hooked. */
bool mimalloc_heaps_hook(os_module module) {
    // clang-format off
    static const struct os_rebinding rebindings[] = {
        MIMALLOC_HEAP_ENTRY_POINTS(AS_REBINDING)
        {"mi_realpath", (void *)hook_realpath, &entry_realpath.next},
        {"mi_heap_realpath", (void *)hook_heap_realpath, &entry_heap_realpath.next},
        {"mi_manage_memory", (void *)hook_manage_memory, (void **)&next_manage_memory},
        {"mi_heap_destroy", (void *)hook_destroy, (void **)&next_destroy},
        {"mi_manage_os_memory", (void *)hook_manage, (void **)&next_manage},
        {"mi_manage_os_memory_ex", (void *)hook_manage_ex, (void **)&next_manage_ex},
    };
    // clang-format on
    if (visit_blocks && backing_heap) return true;
    visit_blocks = os_module_function(module, "mi_heap_visit_blocks");
    backing_heap = os_module_function(module, "mi_heap_get_backing");
    if (!backing_heap) backing_heap = os_module_function(module, "mi_heap_main");
    return !visit_blocks || !backing_heap ||
           os_rebind_other_callers(module, rebindings, COUNT_OF(rebindings));
}
