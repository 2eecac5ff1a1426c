/* stacks.c: the parts of threads' memory in which pointers are stale. */
#include "runtime/sources/leaks/scan.h"

enum { WORD = sizeof(uintptr_t) };

struct stack_search {
    struct scan *scan;
    struct stacks found;
    struct range_list live; /* the stack pointers and descriptors of live threads */
};

static void add_dead(struct scan *scan, uintptr_t start, uintptr_t end) {
    range_list_add(&scan->dead_stack, start, end);
}

static void add_word(struct range_list *list, uintptr_t address) {
    if (address) range_list_add(list, address, address + 1);
}

static void add_live(struct stack_search *search, uintptr_t address) {
    struct region *region = scan_region_at(search->scan, address);
    if (region && !scan_block_around(search->scan, address)) region->is_programs = true;
    add_word(&search->live, address);
}

static struct address_range own_stack_of(struct scan *scan, uint32_t id, uintptr_t sp,
                                         uintptr_t descriptor) {
    struct region *home = scan_region_at(scan, descriptor);
    struct address_range stack = home && home->os.is_readable
                                     ? os_stack_of_descriptor(scan->pages, descriptor)
                                     : (struct address_range){0};
    if (stack.size) {
        home->has_thread = true;
        return (struct address_range){stack.start, descriptor - stack.start};
    }
    const struct region *region =
        scan_region_at(scan, id == os_process_id() ? (uintptr_t)os_arguments() : sp);
    if (!region || region->os.kind != OS_REGION_STACK) return stack;
    return (struct address_range){region->os.start, region->os.end - region->os.start};
}

/* A program may free the stack without telling the kernel, or build other frames over it. */
static bool is_still_a_stack(struct scan *scan, struct address_range stack) {
    uintptr_t block = scan_block_around(scan, stack.start);
    if (block) return block == scan_block_around(scan, range_end(stack) - 1);
    const struct region *region = scan_region_at(scan, range_end(stack) - 1);
    return !region->heap_block && !region->has_thread && region->os.kind != OS_REGION_STACK;
}

/* Returns where a running handler interrupted the thread, or 0. */
static uintptr_t add_signal_stack(struct scan *scan, uintptr_t sp, uintptr_t descriptor) {
    struct address_range stack = os_signal_stack_of(scan->pages, descriptor);
    uintptr_t end = range_end(stack);
    const struct region *region =
        stack.size ? scan_region_at(scan, end - smaller(stack.size, OS_MAX_SIGNAL_FRAME)) : NULL;
    uintptr_t interrupted_sp =
        region && region->readable_until >= end ? os_interrupted_sp(scan->pages, stack) : 0;
    if (!interrupted_sp) return 0;
    if (range_holds(stack, sp)) {
        add_dead(scan, stack.start, sp);
        return interrupted_sp;
    }
    if (is_still_a_stack(scan, stack)) add_dead(scan, stack.start, end);
    return 0;
}

/* On a stack that is neither its own nor a handler's, as of a coroutine, there is no telling which
 * parts of a thread's stacks are dead. */
static void add_thread(struct stack_search *search, uint32_t id, uintptr_t sp, size_t red_zone,
                       uintptr_t descriptor) {
    struct scan *scan = search->scan;
    add_live(search, sp);
    add_live(search, descriptor);
    /* jemalloc keeps rounded addresses there, and a block can start at one. */
    struct address_range locals = scan->modules->allocator_locals;
    add_dead(scan, descriptor + locals.start, descriptor + range_end(locals));
    struct address_range own = own_stack_of(scan, id, sp, descriptor);
    uintptr_t lowest = sp - red_zone;
    uintptr_t interrupted_sp = add_signal_stack(scan, lowest, descriptor);
    /* A handler's stack may be a variable on the thread's own, above its live frames. */
    if (interrupted_sp) lowest = interrupted_sp - ARCH_RED_ZONE;
    if (range_holds(own, lowest)) add_dead(scan, own.start, lowest);
}

static void add_live_threads(struct stack_search *search) {
    struct scan *scan = search->scan;
    search->found.caller = caller_registers(&scan->caller, scan->modules);
    add_thread(search, os_thread_id(), search->found.caller.values[ARCH_STACK_REGISTER], 0,
               os_thread_descriptor());
    if (!scan->world.stopper) return;
    bool first_lives = os_thread_id() == os_process_id();
    for (const struct os_stopped_thread *thread = scan->world.threads; thread;
         thread = thread->next) {
        first_lives |= thread->id == os_process_id();
        add_thread(search, thread->id, thread->sp, ARCH_RED_ZONE, thread->descriptor);
    }
    const struct region *stack = scan_region_at(scan, (uintptr_t)os_arguments());
    if (stack && !first_lives) add_dead(scan, stack->os.start, (uintptr_t)os_arguments());
}

/* The C library keeps the stacks of dead threads, for new ones or until they are joined. */
static void add_listed_thread(void *context, const struct os_thread_memory *thread) {
    struct stack_search *search = context;
    if (range_list_meets(&search->live, thread->stack)) {
        if (thread->stale_word)
            add_dead(search->scan, thread->stale_word, thread->stale_word + WORD);
        return;
    }
    add_dead(search->scan, thread->stack.start, range_end(thread->stack));
    add_word(&search->found.tls_tables, thread->tls_table);
    add_word(&search->found.results, thread->result);
}

struct stacks stacks_find(struct scan *scan) {
    struct stack_search search = {.scan = scan};
    add_live_threads(&search);
    range_list_join(&search.live);
    if (!os_each_thread_stack(scan->pages, add_listed_thread, &search))
        scan->failure = SCAN_UNKNOWN_LIBC;
    given_stacks_find_dead(scan, &search.live);
    range_list_join(&scan->dead_stack);
    for (size_t i = 0; i < scan->dead_stack.count; i++)
        scan->has_dead_stack_in_blocks |=
            scan_block_around(scan, scan->dead_stack.items[i].start) != 0;
    return search.found;
}
