/* roots.c: the roots are the threads' registers and all of the program's memory, less the holes
 * where pointers are stale or not the program's: heaps, dead stack and cairn's own. */
#include "runtime/core/arena.h"
#include "runtime/core/tree.h"
#include "runtime/sort.h"
#include "runtime/sources/heap/heap.h"
#include "runtime/sources/leaks/scan.h"
#include "runtime/sources/leaks/scratch.h"

struct place {
    uintptr_t address;
};

struct places {
    struct place *items;
    size_t count;
};

struct roots {
    struct scan *scan;
    struct address_range *holes; /* they may overlap */
    size_t hole_count;
    struct address_range own_stack;
    struct places live;       /* the stack pointers and descriptors of live threads */
    struct places tls_tables; /* of dead ones */
};

static void add_hole(void *context, struct address_range hole) {
    struct roots *roots = context;
    struct address_range *holes = scratch_make_room(roots->holes, roots->hole_count, sizeof hole);
    if (!holes) return;
    holes[roots->hole_count++] = hole;
    roots->holes = holes;
}

static void leave_out(struct roots *roots, uintptr_t start, uintptr_t end) {
    if (start < end) add_hole(roots, (struct address_range){start, end - start});
}

static void add_place(struct places *places, uintptr_t address) {
    struct place *items = scratch_make_room(places->items, places->count, sizeof *items);
    if (!items) return;
    items[places->count++].address = address;
    places->items = items;
}

static void follow(void *context, uintptr_t pointer) {
    struct region *region = scan_region_at(context, pointer);
    if (region) region->is_programs = true;
    trace_pointer(context, pointer);
}

/* The thread's own stack, if that is where it is. On any other, as of a coroutine, there is no
 * telling which parts are dead. */
static struct address_range meet_thread(struct roots *roots, uintptr_t sp, uintptr_t descriptor) {
    struct scan *scan = roots->scan;
    add_place(&roots->live, sp);
    add_place(&roots->live, descriptor);
    /* jemalloc keeps rounded addresses there, and a block can start at one. */
    struct address_range locals = scan->landmarks->allocator_locals;
    leave_out(roots, descriptor + locals.start, descriptor + locals.start + locals.size);
    follow(scan, sp);
    follow(scan, descriptor);
    struct region *home = scan_region_at(scan, descriptor);
    if (home && home->os.is_readable) {
        struct address_range stack = os_stack_of_descriptor(scan->pages, descriptor);
        home->has_thread |= stack.size != 0;
        if (range_holds(stack, sp) && sp < descriptor) return stack;
    }
    const struct region *region = scan_region_at(scan, sp);
    if (!region || region->os.kind != OS_REGION_STACK) return (struct address_range){0};
    return (struct address_range){region->os.start, region->os.end - region->os.start};
}

static void meet_threads(struct roots *roots) {
    struct scan *scan = roots->scan;
    roots->own_stack = meet_thread(roots, scan->caller.registers.values[ARCH_STACK_REGISTER],
                                   os_thread_descriptor());
    add_hole(roots, roots->own_stack); /* it comes last */
    if (!scan->world.stopper) return;

    uint32_t first = os_process_id();
    bool first_lives = os_thread_id() == first;
    for (const struct os_stopped_thread *thread = scan->world.threads; thread;
         thread = thread->next) {
        first_lives |= thread->id == first;
        trace_words(scan, thread->registers);
        trace_words(scan, thread->vector_registers);
        struct address_range stack = meet_thread(roots, thread->sp, thread->descriptor);
        if (stack.size) leave_out(roots, stack.start, thread->sp - ARCH_RED_ZONE);
    }
    const struct region *stack = scan_region_at(scan, (uintptr_t)os_arguments());
    if (stack && !first_lives) leave_out(roots, stack->os.start, (uintptr_t)os_arguments());
    /* Until a new thread runs, cairn holds its argument. */
    for (const struct thread *thread = threads_first(); thread; thread = thread->next)
        if (!thread->id && !thread->is_spare) trace_pointer(scan, (uintptr_t)thread->argument);
}

static bool is_in_use(const struct roots *roots, struct address_range stack) {
    size_t low = 0;
    for (size_t high = roots->live.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (roots->live.items[middle].address < stack.start)
            low = middle + 1;
        else
            high = middle;
    }
    return low < roots->live.count && range_holds(stack, roots->live.items[low].address);
}

static void leave_out_dead_parts(void *context, const struct os_thread_memory *thread) {
    struct roots *roots = context;
    if (is_in_use(roots, thread->stack)) {
        if (thread->stale_word)
            leave_out(roots, thread->stale_word, thread->stale_word + sizeof(uintptr_t));
        return;
    }
    add_hole(roots, thread->stack);
    add_place(&roots->tls_tables, thread->tls_table);
    trace_pointer(roots->scan, thread->result);
}

/* The C library keeps the stacks of dead threads, for new ones or until they are joined. */
static void leave_out_dead_stacks(struct roots *roots) {
    SORT_BY(roots->live.items, roots->live.count, address)
    if (!os_each_thread_stack(roots->scan->pages, leave_out_dead_parts, roots))
        roots->scan->failure = SCAN_UNKNOWN_LIBC;
}

static void leave_out_arena_heaps(struct roots *roots, const struct region *region) {
    struct scan *scan = roots->scan;
    if (heap.has_chunks && region->heap_block &&
        os_is_in_unknown_heap(scan->pages, region->heap_block)) {
        scan->failure = SCAN_UNKNOWN_LIBC;
        return;
    }
    for (uintptr_t at = region->os.start; at < region->os.end;) {
        struct address_range found = os_next_arena_heap(scan->pages, at, region->os.end).range;
        at = found.start + found.size;
        leave_out(roots, found.start, at);
    }
}

/* Other allocators keep free memory and their records of every block in plain mappings. Those are
 * told by holding blocks, or by being pointed at from the allocator's own variables. */
static void find_allocators_regions(struct scan *scan) {
    EACH_REGION(region, scan) {
        bool is_variables =
            region->os.kind == OS_REGION_DATA || region->os.kind == OS_REGION_ANONYMOUS;
        if (region > scan->regions && region[-1].os.kind == OS_REGION_DATA &&
            region[-1].os.end == region->os.start)
            region->is_programs = true; /* it starts with a module's zeroed variables */
        if (!is_variables || !range_holds(heap.allocator, region->os.start)) continue;
        uintptr_t end = smaller(region->os.end, heap.allocator.start + heap.allocator.size);
        for (struct address_range part = {region->os.start, 0};
             (part = os_pages_next(scan->pages, part.start + part.size, end, true)).size;) {
            for (size_t i = 0; i < part.size / sizeof(uintptr_t); i++) {
                struct region *target = scan_region_at(scan, ((const uintptr_t *)part.start)[i]);
                if (target) target->is_allocators = true;
            }
        }
    }
}

static void leave_out_heaps(struct roots *roots) {
    struct scan *scan = roots->scan;
    struct address_range executable = scan->landmarks->executable;
    if (!heap.allocator_is_system) find_allocators_regions(scan);
    if (heap.has_chunks && !main_heap_visit_outside_break(scan, add_hole, roots))
        scan->failure = SCAN_UNKNOWN_LIBC;
    EACH_REGION(region, scan) {
        uintptr_t start = region->os.start;
        /* Where addresses are not randomised, it begins with the executable's variables. */
        if (region->os.kind == OS_REGION_BREAK)
            leave_out(roots,
                      range_holds(executable, start) ? executable.start + executable.size : start,
                      region->os.end);
        /* Huge pages that were reserved come as a file. */
        if (region->os.kind == OS_REGION_DATA) leave_out_arena_heaps(roots, region);
        if (region->os.kind != OS_REGION_ANONYMOUS) continue;
        if (!heap.allocator_is_system && region->is_allocators && !region->is_programs)
            leave_out(roots, start, region->os.end);
        leave_out_arena_heaps(roots, region);
    }
}

static void trace_regions(const struct roots *roots, unsigned kinds) {
    struct scan *scan = roots->scan;
    size_t passed = 0;
    uintptr_t at = 0;
    EACH_REGION(region, scan) {
        if (!(kinds >> region->os.kind & 1)) continue;
        for (at = larger(at, region->os.start); at < region->os.end && scan->own_blocks_left;) {
            struct address_range hole = passed < roots->hole_count
                                            ? roots->holes[passed]
                                            : (struct address_range){UINTPTR_MAX, 0};
            if (hole.start <= at) {
                at = larger(at, hole.start + hole.size);
                passed++;
                continue;
            }
            uintptr_t end = smaller(region->os.end, hole.start);
            trace_memory(scan, region, at, end);
            at = end;
        }
    }
}

static void trace_caller(const struct roots *roots) {
    struct scan *scan = roots->scan;
    if (!scan->own_blocks_left) return;
    struct registers registers = caller_registers(&scan->caller, scan->landmarks);
    for (int i = 0; i < ARCH_REGISTER_COUNT; i++)
        if (registers.known >> i & 1) trace_pointer(scan, registers.values[i]);
    trace_span(scan, registers.values[ARCH_STACK_REGISTER],
               roots->own_stack.start + roots->own_stack.size);
}

/* An allocator library's own blocks are not for the program to free. */
static void follow_if_allocators(void *context, uintptr_t address) {
    struct scan *scan = context;
    site_id site = blocks_find(address).site;
    cairn_context path = site_is_inherited(site) ? CAIRN_ROOT : site_at(site)->node;
    if (path && tree_frame_record(tree_frame(path))->module == scan->landmarks->allocator_id)
        trace_pointer(scan, address);
}

/* musl keeps thread-local storage and exit handlers' arguments in blocks that no hook sees. */
static void trace_if_unseen(void *scan, struct address_range block) {
    if (!blocks_find(block.start).site) trace_span(scan, block.start, block.start + block.size);
}

/* The likeliest roots come first, as the search ends once every block is accounted for. */
void scan_roots(struct scan *scan) {
    struct roots roots = {.scan = scan};
    meet_threads(&roots);
    /* A record made for cairn itself is no block, and would break the loader's chain. */
    os_each_module_record(follow, scan);
    leave_out_dead_stacks(&roots);
    leave_out_heaps(&roots);
    add_hole(&roots, os_runtime_extent());
    arena_each_range(add_hole, &roots);
    os_visit_system_heap(&(struct os_heap_visitor){.part = add_hole, .context = &roots});
    scratch_each_range(add_hole, &roots);
    SORT_BY(roots.holes, roots.hole_count, start)
    trace_regions(&roots, 1 << OS_REGION_DATA | 1 << OS_REGION_BREAK | 1 << OS_REGION_ANONYMOUS |
                              1 << OS_REGION_STACK);
    trace_caller(&roots);
    trace_own_break(scan);
    if (scan->own_blocks_left)
        os_visit_system_heap(&(struct os_heap_visitor){.block = trace_if_unseen, .context = scan});
    trace_regions(&roots, 1 << OS_REGION_SHARED | 1 << OS_REGION_CONSTANT);
    if (scan->landmarks->allocator_id && scan->own_blocks_left)
        index_each_unvisited(&scan->index, 0, follow_if_allocators, scan);
    /* The library keeps a dead thread's TLS blocks, but what they hold is as stale as its stack. */
    for (size_t i = 0; i < roots.tls_tables.count && scan->own_blocks_left; i++)
        trace_table(scan, roots.tls_tables.items[i].address);
}
