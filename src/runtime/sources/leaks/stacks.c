/* stacks.c: the parts of threads' memory in which pointers are stale. */
#include "runtime/sources/leaks/scan.h"

/* How far above its stack pointer a handler's first frame is looked for. */
enum { MAX_HANDLER_DEPTH = 1 << 20, WORD = sizeof(uintptr_t) };

struct survey {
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

static void add_live(struct survey *survey, uintptr_t address) {
    struct region *region = scan_region_at(survey->scan, address);
    if (region && !trace_is_in_block(survey->scan, address)) region->is_programs = true;
    add_word(&survey->live, address);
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

static struct os_signal_stack signal_stack_at(struct scan *scan, uintptr_t sp, uintptr_t end) {
    const struct region *region = scan_region_at(scan, sp);
    return region ? os_find_signal_stack(scan->pages, sp, smaller(end, region->readable_until))
                  : (struct os_signal_stack){0};
}

/* On a stack that is neither its own nor a handler's, as of a coroutine, there is no telling which
 * parts of a thread's stacks are dead. */
static void meet_thread(struct survey *survey, uint32_t id, uintptr_t sp, size_t red_zone,
                        uintptr_t descriptor) {
    struct scan *scan = survey->scan;
    add_live(survey, sp);
    add_live(survey, descriptor);
    /* jemalloc keeps rounded addresses there, and a block can start at one. */
    struct address_range locals = scan->landmarks->allocator_locals;
    add_dead(scan, descriptor + locals.start, descriptor + locals.start + locals.size);
    struct address_range own = own_stack_of(scan, id, sp, descriptor);
    uintptr_t end = sp + MAX_HANDLER_DEPTH;
    struct os_signal_stack handlers =
        signal_stack_at(scan, sp, range_holds(own, sp) ? smaller(end, own.start + own.size) : end);
    if (handlers.range.size) {
        add_dead(scan, handlers.range.start, sp - red_zone);
        /* A handler's stack may be a variable on the thread's own. */
        sp = range_holds(own, sp) ? smaller(sp, handlers.interrupted_sp) : handlers.interrupted_sp;
        red_zone = ARCH_RED_ZONE;
    }
    if (range_holds(own, sp)) add_dead(scan, own.start, sp - red_zone);
}

/* The frame of the last signal shows that the memory has not been put to another use. */
static void meet_idle_signal_stack(struct scan *scan) {
    struct address_range idle = os_idle_signal_stack();
    uintptr_t end = idle.start + idle.size;
    if (!idle.size) return;
    struct address_range found =
        signal_stack_at(scan, end - smaller(idle.size, MAX_HANDLER_DEPTH), end).range;
    const struct region *region = scan_region_at(scan, end - 1);
    /* On a thread's stack, later frames may have been built over it. */
    if (found.start == idle.start && found.size == idle.size && region &&
        region->os.kind != OS_REGION_STACK && !region->has_thread)
        add_dead(scan, idle.start, end);
}

static void meet_live_threads(struct survey *survey) {
    struct scan *scan = survey->scan;
    survey->found.caller = caller_registers(&scan->caller, scan->landmarks);
    meet_thread(survey, os_thread_id(), survey->found.caller.values[ARCH_STACK_REGISTER], 0,
                os_thread_descriptor());
    meet_idle_signal_stack(scan);
    if (!scan->world.stopper) return;
    bool first_lives = os_thread_id() == os_process_id();
    for (const struct os_stopped_thread *thread = scan->world.threads; thread;
         thread = thread->next) {
        first_lives |= thread->id == os_process_id();
        meet_thread(survey, thread->id, thread->sp, ARCH_RED_ZONE, thread->descriptor);
    }
    const struct region *stack = scan_region_at(scan, (uintptr_t)os_arguments());
    if (stack && !first_lives) add_dead(scan, stack->os.start, (uintptr_t)os_arguments());
}

/* The C library keeps the stacks of dead threads, for new ones or until they are joined. */
static void meet_listed_thread(void *context, const struct os_thread_memory *thread) {
    struct survey *survey = context;
    if (range_list_meets(&survey->live, thread->stack)) {
        if (thread->stale_word)
            add_dead(survey->scan, thread->stale_word, thread->stale_word + WORD);
        return;
    }
    add_dead(survey->scan, thread->stack.start, thread->stack.start + thread->stack.size);
    add_word(&survey->found.tls_tables, thread->tls_table);
    add_word(&survey->found.results, thread->result);
}

struct stacks stacks_survey(struct scan *scan) {
    struct survey survey = {.scan = scan};
    meet_live_threads(&survey);
    range_list_join(&survey.live);
    if (!os_each_thread_stack(scan->pages, meet_listed_thread, &survey))
        scan->failure = SCAN_UNKNOWN_LIBC;
    given_stacks_find_dead(scan, &survey.live);
    range_list_join(&scan->dead_stack);
    for (size_t i = 0; i < scan->dead_stack.count; i++)
        scan->has_dead_stack_in_blocks |= trace_is_in_block(scan, scan->dead_stack.items[i].start);
    return survey.found;
}
