/* roots.c: the roots are the threads' registers and all of the program's memory, less the holes
 * where pointers are stale or not the program's: heaps, dead stack and cairn's own. */
#include "runtime/base/arena.h"
#include "runtime/sources/heap/clearing.h"
#include "runtime/sources/heap/heap.h"
#include "runtime/sources/leaks/os/linux/library_heap.h"
#include "runtime/sources/leaks/scan.h"
#include "runtime/sources/leaks/scratch.h"

static void add_hole(void *holes, struct address_range hole) {
    range_list_add(holes, hole.start, range_end(hole));
}

static void find_arena_heaps(struct scan *scan, const struct region *region,
                             struct range_list *holes) {
    if (heap.has_chunks && region->heap_block &&
        os_is_in_unknown_heap(scan->pages, region->heap_block)) {
        scan->failure = SCAN_UNKNOWN_LIBC;
        return;
    }
    for (uintptr_t at = region->os.start; at < region->os.end;) {
        struct address_range found = os_next_arena_heap(scan->pages, at, region->os.end).range;
        at = range_end(found);
        add_hole(holes, found);
    }
}

static void find_system_heaps(struct scan *scan, struct range_list *holes) {
    struct address_range executable = scan->modules->executable;
    if (heap.has_chunks && !main_heap_visit_outside_break(scan, add_hole, holes))
        scan->failure = SCAN_UNKNOWN_LIBC;
    EACH_REGION(region, scan) {
        uintptr_t start = region->os.start;
        /* Where addresses are not randomised, it begins with the executable's variables. */
        if (region->os.kind == OS_REGION_BREAK)
            range_list_add(holes, range_holds(executable, start) ? range_end(executable) : start,
                           region->os.end);
        /* Huge pages that were reserved come as a file. */
        if (region->os.kind == OS_REGION_DATA || region->os.kind == OS_REGION_ANONYMOUS)
            find_arena_heaps(scan, region, holes);
    }
    os_visit_system_heap(&(struct os_heap_visitor){.part = add_hole, .context = holes});
}

static struct range_list find_holes(struct scan *scan) {
    struct range_list holes = {0};
    for (size_t i = 0; i < scan->dead_stack.count; i++) add_hole(&holes, scan->dead_stack.items[i]);
    library_heap_find(scan, &holes);
    find_system_heaps(scan, &holes);
    add_hole(&holes, os_runtime_extent());
    arena_each_range(add_hole, &holes);
    scratch_each_range(add_hole, &holes);
    range_list_join(&holes);
    return holes;
}

static void follow_regions(struct scan *scan, const struct range_list *holes, unsigned kinds) {
    EACH_REGION(region, scan) {
        if (!(kinds >> region->os.kind & 1)) continue;
        for (struct address_range part = {region->os.start, 0};
             scan->own_blocks_left &&
             (part = range_list_next_gap(holes, range_end(part), region->os.end)).size;)
            follow_memory(scan, region, part.start, range_end(part));
    }
}

static void follow_threads(struct scan *scan, const struct stacks *stacks) {
    for (int i = 0; i < ARCH_REGISTER_COUNT; i++)
        if (stacks->caller.known >> i & 1)
            follow_registers(scan, (struct address_range){(uintptr_t)&stacks->caller.values[i],
                                                          sizeof(uintptr_t)});
    follow_pointer(scan, os_thread_descriptor());
    for (const struct os_stopped_thread *thread = scan->world.threads; thread;
         thread = thread->next) {
        follow_registers(scan, thread->registers);
        follow_registers(scan, thread->vector_registers);
        follow_pointer(scan, thread->sp);
        follow_pointer(scan, thread->descriptor);
    }
    for (size_t i = 0; i < stacks->results.count; i++)
        follow_pointer(scan, stacks->results.items[i].start);
    /* Until a new thread runs, cairn holds its argument. */
    for (const struct thread *thread = threads_first(); thread && scan->world.stopper;
         thread = thread->next)
        if (!thread->id && !thread->is_spare) follow_pointer(scan, (uintptr_t)thread->argument);
}

/* A record made for cairn itself is no block, and would break the loader's chain. */
static void follow_module_record(void *scan, uintptr_t record) { follow_pointer(scan, record); }

/* musl keeps thread-local storage and exit handlers' arguments in blocks that no hook sees. */
static void follow_if_unseen(void *scan, struct address_range block) {
    if (!blocks_find(block.start).site) follow_span(scan, block.start, range_end(block));
}

/* The likeliest roots come first, as the search ends once every block is accounted for. */
void scan_roots(struct scan *scan) {
    struct stacks stacks = stacks_find(scan);
    struct range_list holes = find_holes(scan);
    follow_threads(scan, &stacks);
    os_each_module_record(follow_module_record, scan);
    follow_regions(scan, &holes,
                   1 << OS_REGION_DATA | 1 << OS_REGION_BREAK | 1 << OS_REGION_ANONYMOUS |
                       1 << OS_REGION_STACK);
    follow_own_break(scan);
    if (scan->own_blocks_left)
        os_visit_system_heap(&(struct os_heap_visitor){.block = follow_if_unseen, .context = scan});
    follow_regions(scan, &holes, 1 << OS_REGION_SHARED | 1 << OS_REGION_CONSTANT);
    library_heap_follow_blocks(scan);
    /* The library keeps a dead thread's TLS blocks, but what they hold is as stale as its stack. */
    for (size_t i = 0; i < stacks.tls_tables.count && scan->own_blocks_left; i++)
        follow_table(scan, stacks.tls_tables.items[i].start);
    follow_absent_shared_pages(scan);
}

void scan_prepare(bool forked) {
    if (!forked) clearing_start();
    library_heap_start();
    given_stacks_start();
}
