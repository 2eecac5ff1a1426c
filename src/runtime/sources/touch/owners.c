#include "runtime/sources/touch/owners.h"

#include "runtime/core/guard.h"
#include "runtime/sources/heap/heap.h"
#include "runtime/sources/mmap/mappings.h"
#include "runtime/sources/touch/objects.h"
#include "runtime/sources/touch/statics.h"

/* A frame's first store can be this far below all that a walk has seen of the stack. */
enum { STACK_SLACK = 4096 };

static struct {
    cairn_context allocator, none, unrecorded;
    cairn_frame main_stack, thread_stack;
} names;

static cairn_context named(const char *name) {
    return cairn_extend(CAIRN_ROOT, cairn_synthetic_frame(name));
}

void owners_start(bool forked) {
    names.allocator = named("<allocator>");
    names.none = named(forked ? "<inherited, or no object>" : "<no object>");
    names.unrecorded = named("<inherited or unrecorded object>");
    names.main_stack = cairn_synthetic_frame("<main stack>");
    names.thread_stack = cairn_synthetic_frame("<thread stack>");
}

/* A huge page that a fault brings in counts whole, as the object has no extent to cut it to. */
static struct object unbounded(enum object_kind kind, cairn_context context, uintptr_t base) {
    return (struct object){.range = {0, UINTPTR_MAX},
                           .base = base,
                           .origin = origin_for(kind, context),
                           .is_anonymous = kind != OBJECT_NONE};
}

static bool find_small_block(uintptr_t address, struct object *out) {
    uintptr_t start = 0;
    struct block block = blocks_holding(address, objects_smallest_indexed_block(), &start);
    if (!block.site) return false;
    *out = site_is_inherited(block.site) ? unbounded(OBJECT_NONE, names.unrecorded, start)
                                         : unbounded(OBJECT_HEAP, site_at(block.site)->node, start);
    return true;
}

static bool find_mapping(uintptr_t address, struct object *out) {
    struct program_mapping mapping;
    if (!mappings_find(address, &mapping)) return false;
    *out = mapping.context == CAIRN_NO_CONTEXT
               ? unbounded(OBJECT_NONE, names.unrecorded, mapping.range.start)
               : unbounded(OBJECT_MAPPING, mapping.context, mapping.range.start);
    out->is_anonymous &= !mapping.is_file;
    return true;
}

static bool is_on_stack(const struct thread_context *tc, uintptr_t address) {
    return tc && address >= LOAD_RELAXED(tc->walker.stack.floor) &&
           address + STACK_SLACK >= LOAD_RELAXED(tc->walker.stack.low) &&
           address < round_up(LOAD_RELAXED(tc->walker.stack.top), os_page_size());
}

static bool find_stack_of(const struct thread *thread, uintptr_t address, struct object *out) {
    if (!is_on_stack(&thread->tc, address) &&
        !is_on_stack(LOAD_ACQUIRE(thread->signal_context), address))
        return false;
    const struct thread_record *record = thread->record;
    cairn_context context = record && record->flags & THREAD_MAIN
                                ? cairn_extend(CAIRN_ROOT, names.main_stack)
                                : cairn_extend(record ? record->creator : 0, names.thread_stack);
    *out = unbounded(OBJECT_STACK, context, address);
    return true;
}

static bool find_any_stack(uintptr_t address, struct object *out) {
    for (const struct thread *thread = threads_first(); thread; thread = thread->next)
        if (LOAD_RELAXED(thread->id) && !LOAD_RELAXED(thread->has_ended) &&
            find_stack_of(thread, address, out))
            return true;
    return false;
}

/* The hooks stay inside cairn while the real allocator allocates, though not while it frees. */
static bool is_allocator_at_work(uintptr_t instruction) {
    return guard_is_inside(guard_context()->guard_on_leaving) ||
           (!heap.allocator_is_system && range_holds(heap.allocator, instruction));
}

struct object owner_of(uintptr_t address, uintptr_t instruction) {
    struct object object;
    if (range_map_find(address, &object) || statics_find(address, &object) ||
        find_small_block(address, &object) || find_mapping(address, &object))
        return object;
    if (find_stack_of(this_thread.thread, address, &object)) return object;
    if (is_allocator_at_work(instruction))
        return unbounded(OBJECT_ALLOCATOR, names.allocator, address);
    return find_any_stack(address, &object) ? object : unbounded(OBJECT_NONE, names.none, address);
}
