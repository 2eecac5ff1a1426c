/* The process's own threads and heaps, read as format/glibc.h describes them. */
#include <pthread.h>

#include "arch_stopped.h"
#include "format/glibc.h"
#include "runtime/os/linux/libc.h"
#include "runtime/os/linux/linux.h"
#include "runtime/os/linux/modules/dynamic.h"
#include "runtime/os/space.h"
#include "runtime/util/text.h"

/* From glibc 2.32: true until the first thread is created. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
extern char __libc_single_threaded __attribute__((weak));

static bool read_directly(void *unused, uint64_t address, void *out, size_t size) {
    (void)unused;
    memcpy(out, (const void *)address, size);
    return true;
}

static bool read_safely(void *pages, uint64_t address, void *out, size_t size) {
    return os_pages_copy(pages, address, out, size);
}

static const struct glibc_reader own_descriptor = {read_directly, NULL};

uintptr_t os_thread_descriptor(void) { return (uintptr_t)pthread_self(); }

/* 0 if descriptors are not as they should be. */
static uintptr_t link_offset(void) {
    static uintptr_t offset;
    if (!LOAD_RELAXED(offset))
        STORE_RELAXED(offset, glibc_link_offset(&own_descriptor, os_thread_descriptor()));
    return LOAD_RELAXED(offset);
}

static bool read_thread(const struct glibc_reader *reader, uintptr_t descriptor,
                        struct glibc_thread *out) {
    return link_offset() && glibc_read_thread(reader, descriptor + link_offset(), out);
}

/* Inverted, or it would itself keep the block from being lost. */
static __thread uintptr_t inherited_result;

void libc_notice_thread_start(void) {
    struct glibc_thread thread;
    if (read_thread(&own_descriptor, os_thread_descriptor(), &thread))
        inherited_result = ~thread.result;
}

/* A thread's descriptor is at the top of the stack that glibc makes or is given. */
struct address_range libc_thread_stack(void) {
    uintptr_t top = os_thread_descriptor();
    struct glibc_thread thread;
    bool is_known = read_thread(&own_descriptor, top, &thread) && thread.stack;
    uintptr_t low = is_known ? thread.stack + thread.guard_size : top;
    return (struct address_range){low, top - low};
}

struct address_range os_given_stack(void) {
    struct glibc_thread thread;
    return read_thread(&own_descriptor, os_thread_descriptor(), &thread) && thread.has_given_stack
               ? (struct address_range){thread.stack, thread.stack_size}
               : (struct address_range){0};
}

struct address_range os_stack_of_descriptor(struct os_pages *pages, uintptr_t descriptor) {
    struct glibc_thread thread;
    return read_thread(&(struct glibc_reader){read_safely, pages}, descriptor, &thread)
               ? (struct address_range){thread.stack, thread.stack_size}
               : (struct address_range){0};
}

struct stack_visitor {
    const struct glibc_reader *reader;
    void (*visit)(void *context, const struct os_thread_memory *thread);
    void *context;
};

static void visit_thread(void *argument, const struct glibc_thread *thread) {
    const struct stack_visitor *visitor = argument;
    uintptr_t descriptor = thread->link - link_offset();
    uintptr_t table_at = descriptor + ARCH_DESCRIPTOR_TLS_TABLE * sizeof(uintptr_t);
    uintptr_t inherited_at = descriptor + ((uintptr_t)&inherited_result - os_thread_descriptor());
    bool is_stale = thread->result == ~glibc_word(visitor->reader, inherited_at);
    visitor->visit(visitor->context,
                   &(struct os_thread_memory){.stack = {thread->stack, thread->stack_size},
                                              .descriptor = descriptor,
                                              .is_programs = thread->has_given_stack,
                                              .stale_word = is_stale ? thread->result_at : 0,
                                              .tls_table = glibc_word(visitor->reader, table_at),
                                              .result = thread->result});
}

static void search_variables(struct glibc_thread_search *search, const char *landmark) {
    const struct link_map *module = module_first_defining(landmark);
    if (!module || module == os_system_library()) return;
    for (const ElfW(Phdr) *segment = NULL; (segment = next_writable_segment(module, segment));) {
        uintptr_t start = module->l_addr + segment->p_vaddr;
        glibc_search_threads(search, start, start + segment->p_memsz);
    }
}

bool os_each_thread_stack(struct os_pages *pages,
                          void (*visit)(void *context, const struct os_thread_memory *thread),
                          void *context) {
    if (&__libc_single_threaded && __libc_single_threaded) return true;
    struct glibc_reader reader = {read_safely, pages};
    struct glibc_thread_search search = {.reader = &reader,
                                         .visit = visit_thread,
                                         .context =
                                             &(struct stack_visitor){&reader, visit, context}};
    struct glibc_thread own;
    if (!read_thread(&own_descriptor, os_thread_descriptor(), &own)) return false;
    do {
        search_variables(&search, GLIBC_LOADER_LANDMARK);
        search_variables(&search, GLIBC_OLD_THREAD_LANDMARK);
    } while (glibc_should_repeat(&search));
    return glibc_found_all_threads(&search);
}

/* The arena may be growing or shrinking meanwhile. */
static bool read_arena(const struct glibc_reader *reader, uintptr_t arena,
                       struct glibc_arena *out) {
    enum { ATTEMPTS = 4 };
    for (int attempt = 0; attempt < ATTEMPTS; attempt++)
        if (glibc_read_arena(reader, arena, out)) return true;
    return false;
}

static struct os_arena_heap describe_heap(const struct glibc_reader *reader, uintptr_t start,
                                          const struct glibc_heap *found) {
    struct os_arena_heap heap = {.range = {start, found->accessible}, .previous = found->previous};
    struct glibc_arena arena;
    if (!read_arena(reader, found->arena, &arena)) return heap;
    /* An older heap ends with markers, and its free end is a chunk like any other. */
    heap.trimmable_until = !range_holds(heap.range, arena.top)
                               ? start + found->size - GLIBC_SMALLEST_CHUNK
                           : arena.has_fast_chunks ? start
                                                   : arena.top;
    return heap;
}

struct os_arena_heap os_next_arena_heap(struct os_pages *pages, uintptr_t start, uintptr_t end) {
    struct glibc_reader reader = {read_safely, pages};
    struct glibc_heap found;
    for (; (start = os_pages_next_multiple(pages, start, end, GLIBC_HEAP_STEP)) < end; start++)
        if (glibc_read_heap(&reader, start, &found)) return describe_heap(&reader, start, &found);
    return (struct os_arena_heap){.range.start = end};
}

bool os_is_in_unknown_heap(struct os_pages *pages, uintptr_t block) {
    return glibc_is_in_unknown_heap(&(struct glibc_reader){read_safely, pages}, block);
}

struct address_range os_lone_mapping(struct os_pages *pages, uintptr_t block) {
    struct glibc_mapping found =
        glibc_lone_mapping(&(struct glibc_reader){read_safely, pages}, block);
    return (struct address_range){found.start, found.size};
}

/* To read an untouched page would make the kernel map one. */
static bool read_if_touched(void *pages, uint64_t address, void *out, size_t size) {
    uintptr_t page = address & -os_page_size();
    return os_pages_next(pages, page, page + os_page_size(), true).size &&
           read_safely(pages, address, out, size);
}

uintptr_t os_skip_lone_mappings(struct os_pages *pages, uintptr_t start, uintptr_t end) {
    return glibc_skip_lone_mappings(&(struct glibc_reader){read_if_touched, pages}, start, end);
}

/* The arena is among the variables that have initial values. */
static bool find_main_arena(const struct glibc_reader *reader, struct glibc_main_arena *out) {
    const struct link_map *libc = os_system_library();
    for (const ElfW(Phdr) *segment = NULL; (segment = next_writable_segment(libc, segment));) {
        uintptr_t start = libc->l_addr + segment->p_vaddr;
        const uintptr_t *word = (const uintptr_t *)((start + segment->p_filesz) & -sizeof *word);
        while ((uintptr_t)--word >= start)
            if (*word == (uintptr_t)(word - 2) &&
                glibc_read_main_arena(reader, (uintptr_t)word, out))
                return true;
    }
    return false;
}

bool os_find_main_heap(struct os_pages *pages, struct os_main_heap *out) {
    struct glibc_reader reader = {read_safely, pages};
    struct glibc_main_arena arena;
    if (!find_main_arena(&reader, &arena)) return false;
    uintptr_t end = arena.top + glibc_main_chunk_size(&reader, arena.top);
    *out = (struct os_main_heap){arena.size,
                                 arena.is_contiguous ? end : 0,
                                 arena.top,
                                 {arena.start, arena.end - arena.start}};
    return true;
}

uint64_t os_main_heap_piece(struct os_pages *pages, const struct os_main_heap *main_heap,
                            uintptr_t page) {
    return glibc_main_mapping_size(&(struct glibc_reader){read_safely, pages}, main_heap->last,
                                   page);
}

bool os_is_in_main_heap(struct os_pages *pages, uintptr_t block) {
    return glibc_main_chunk_size(&(struct glibc_reader){read_safely, pages},
                                 block - GLIBC_CHUNK_ALIGNMENT) != 0;
}

bool os_system_heap_has_chunks(void) { return true; }

/* __realloc_hook went in 2.34, which brought _Fork. */
bool os_system_realloc_has_hook(void) { return !os_module_function(os_system_library(), "_Fork"); }

void os_visit_system_heap(const struct os_heap_visitor *visitor) { (void)visitor; }
