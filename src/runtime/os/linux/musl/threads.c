/* The little that cairn must know of musl's thread descriptor. */
#include <pthread.h>

#include "runtime/os/space.h"

/* Its start. It lies above the stack and thread-local storage, and below the values of keys. */
struct descriptor {
    uintptr_t self, tls_table, previous, next, system_info, canary;
    int id, error, detach_state, cancel;
    uintptr_t flags;
    struct address_range mapping; /* empty if the stack is the kernel's, or the program's */
    uintptr_t stack_top, stack_size, guard_size, result;
};

enum { MAX_ABOVE_DESCRIPTOR = 4096, STATE_EXITED = 0, MAX_THREADS = 1 << 22 };

uintptr_t os_thread_descriptor(void) { return (uintptr_t)pthread_self(); }

static bool read_descriptor(struct os_pages *pages, uintptr_t address, struct descriptor *out) {
    return os_pages_copy(pages, address, out, sizeof *out) && out->self == address;
}

static struct address_range stack_of(const struct descriptor *thread) {
    struct address_range mapping = thread->mapping;
    bool is_whole = range_holds(mapping, thread->self) && range_holds(mapping, thread->stack_top) &&
                    mapping.start + mapping.size - thread->self <= MAX_ABOVE_DESCRIPTOR;
    return is_whole ? mapping : (struct address_range){0};
}

struct address_range os_stack_of_descriptor(struct os_pages *pages, uintptr_t descriptor) {
    struct descriptor thread;
    return read_descriptor(pages, descriptor, &thread) ? stack_of(&thread)
                                                       : (struct address_range){0};
}

struct address_range os_given_stack(void) {
    const struct descriptor *thread = (const struct descriptor *)os_thread_descriptor();
    if (!thread->stack_top || stack_of(thread).size) return (struct address_range){0};
    /* The descriptor and thread-local storage are in it too, if they are small beside it. */
    uintptr_t start = thread->stack_top - thread->stack_size;
    return (struct address_range){start, (thread->mapping.size ? thread->stack_top : thread->self) -
                                             start};
}

struct search {
    struct os_pages *pages;
    void (*visit)(void *context, const struct os_thread_memory *thread);
    void *context;
    struct os_region below;
};

/* Joining or detaching a dead thread unmaps its descriptor. */
static void visit_thread(const struct search *search, const struct descriptor *thread) {
    struct os_thread_memory memory = {
        .stack = stack_of(thread), .descriptor = thread->self, .result = thread->result};
    if (memory.stack.size) search->visit(search->context, &memory);
}

/* Live threads form a ring. One that ends meanwhile leaves it, and points to itself. */
static bool walk_ring(const struct search *search) {
    struct descriptor thread = {.next = os_thread_descriptor()};
    for (int count = 0; count < MAX_THREADS; count++) {
        if (!read_descriptor(search->pages, thread.next, &thread)) return false;
        visit_thread(search, &thread);
        if (thread.next == os_thread_descriptor()) return true;
        if (thread.next == thread.self) return false;
    }
    return false;
}

static bool find_stack_below(const struct search *search, uintptr_t top) {
    static uintptr_t words[MAX_ABOVE_DESCRIPTOR / sizeof(uintptr_t)];
    uintptr_t start = top - sizeof words;
    if (!os_pages_next(search->pages, top - 1, top, false).size ||
        !os_pages_copy(search->pages, start, words, sizeof words))
        return false;
    struct descriptor thread;
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (words[i] != start + i * sizeof *words ||
            !read_descriptor(search->pages, words[i], &thread) || !stack_of(&thread).size)
            continue;
        if (thread.next == thread.self && thread.detach_state == STATE_EXITED)
            visit_thread(search, &thread);
        return true;
    }
    return false;
}

/* Nothing lists the dead threads that await joining. Each one's stack follows its guard, and the
 * kernel may have merged it with the mapping above. */
static bool look_for_dead_thread(void *argument, struct os_region region) {
    enum { MAX_USED = 1 << 20 };
    struct search *search = argument;
    bool follows_guard = !search->below.is_readable && search->below.end == region.start;
    search->below = region;
    if (!follows_guard || region.kind != OS_REGION_ANONYMOUS ||
        find_stack_below(search, region.end))
        return true;
    uintptr_t first = os_pages_next(search->pages, region.start, region.end, false).start;
    for (uintptr_t top = first + os_page_size(); top < smaller(region.end, first + MAX_USED);
         top += os_page_size())
        if (find_stack_below(search, top)) break;
    return true;
}

bool os_each_thread_stack(struct os_pages *pages,
                          void (*visit)(void *context, const struct os_thread_memory *thread),
                          void *context) {
    enum { ATTEMPTS = 8 };
    struct search search = {.pages = pages, .visit = visit, .context = context};
    int attempt = 0;
    while (attempt < ATTEMPTS && !walk_ring(&search)) attempt++;
    return os_each_region(look_for_dead_thread, &search) && attempt < ATTEMPTS;
}
