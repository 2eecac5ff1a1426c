/* roots.c: on Windows the roots are the threads' registers and live stack,
 * the modules' variables, and all private memory but the heaps' and cairn's own. Of the heaps, only
 * the blocks that cairn never saw count: the system keeps thread-local storage in such. */
#include "runtime/base/arena.h"
#include "runtime/base/state.h"
#include "runtime/core/threads.h"
#include "runtime/os/windows/system.h"
#include "runtime/sources/leaks/os/windows/own_blocks.h"
#include "runtime/sources/leaks/scan.h"
#include "runtime/sources/leaks/scratch.h"
#include "runtime/unwind/calls.h"

#define MAX_UNTOUCHED ((uint64_t)2 << 30)

/* Each of these has allocations of its own, and no region spans two of those. */
static void leave_out(void *context, struct address_range range) {
    struct scan *scan = context;
    EACH_REGION_IN(region, scan, range.start, range_end(range)) region->is_allocators = true;
}

static void follow_unseen_blocks(struct scan *scan, HANDLE heap) {
    for (PROCESS_HEAP_ENTRY entry = {0}; HeapWalk(heap, &entry);) {
        uintptr_t start = (uintptr_t)entry.lpData;
        if (entry.wFlags & PROCESS_HEAP_UNCOMMITTED_RANGE) continue;
        /* Wine's size for a free block can wrap round, and such a block lies in one region. */
        size_t size = entry.wFlags & PROCESS_HEAP_ENTRY_BUSY ? entry.cbData : 0;
        leave_out(scan, (struct address_range){start, larger(size, 1)});
        if (size && !blocks_find(start).site) follow_span(scan, start, start + size);
    }
}

static void follow_stack(struct scan *scan, uintptr_t sp) {
    struct region *region = scan_region_at(scan, sp);
    if (!region) return;
    region->has_thread = true;
    follow_memory(scan, region, sp, region->os.end);
}

static bool is_part_of_exit(os_module module) {
    return (uintptr_t)module == os_runtime_extent().start || is_system_module(module);
}

/* The frames of exit were built on dead stack, and their gaps hold stale pointers. */
static void follow_caller(struct scan *scan) {
    struct registers registers = scan->caller.registers;
    struct cfi_entry entry;
    while (!scan->caller.is_mid_allocation && is_part_of_exit(os_module_at(registers.ip)) &&
           call_frame_entry(registers.ip - 1, &entry))
        if (!step_to_caller(&registers, &entry)) break;
    for (int i = 0; i < ARCH_REGISTER_COUNT; i++)
        if (registers.known >> i & 1) follow_pointer(scan, registers.values[i]);
    follow_stack(scan, registers.values[ARCH_STACK_REGISTER]);
}

static void follow_threads(struct scan *scan) {
    follow_caller(scan);
    for (const struct os_stopped_thread *thread = scan->world.threads; thread;
         thread = thread->next) {
        follow_registers(scan, thread->registers);
        follow_registers(scan, thread->vector_registers);
        follow_stack(scan, thread->sp);
    }
    /* Until a new thread runs, cairn holds its argument. */
    for (const struct thread *thread = threads_first(); thread; thread = thread->next)
        if (!thread->id && !thread->is_spare) follow_pointer(scan, (uintptr_t)thread->argument);
}

/* Reading a page that was never touched gives it memory. */
static bool is_mostly_untouched(const struct scan *scan) {
    uint64_t committed = 0;
    EACH_REGION(region, scan)
        if (region->os.kind != OS_REGION_OTHER) committed += region->os.end - region->os.start;
    return committed > 2 * os_resident_peak() + MAX_UNTOUCHED;
}

static bool may_be_inside_a_heap(const struct os_stopped_thread *thread) {
    if (!thread->descriptor) return false;
    uintptr_t offset = (uintptr_t)&this_thread.guard_word - os_thread_descriptor();
    uintptr_t guard_word = *(const uintptr_t *)(thread->descriptor + offset);
    return guard_is_inside(guard_word) && !(guard_word & GUARD_OWN_CALLS);
}

void scan_roots(struct scan *scan) {
    KEEP_LAST_ERROR;
    size_t count = 0;
    const HANDLE *heaps = heaps_to_walk(&count);
    for (const struct os_stopped_thread *thread = scan->world.threads; thread;
         thread = thread->next)
        if (may_be_inside_a_heap(thread)) heaps = NULL;
    if (!heaps || is_mostly_untouched(scan)) {
        scan->failure = heaps ? SCAN_UNTOUCHED : SCAN_THREAD_STUCK;
        return;
    }
    follow_threads(scan);
    for (size_t i = 0; i < count; i++) follow_unseen_blocks(scan, heaps[i]);
    leave_out(scan, os_runtime_extent());
    arena_each_range(leave_out, scan);
    scratch_each_range(leave_out, scan);
    EACH_REGION(region, scan)
        if (region->os.kind != OS_REGION_OTHER && !region->is_allocators && !region->has_thread)
            follow_memory(scan, region, region->os.start, region->os.end);
    if (scan->own_blocks_left) follow_systems_own_blocks(scan);
}

enum mapping_maker library_heap_maker(uintptr_t start,
                                      uintptr_t *end) { // NOLINT(readability-non-const-parameter)
    (void)start, (void)end;
    return MAKER_UNKNOWN;
}

void scan_prepare(bool forked) { (void)forked; }
