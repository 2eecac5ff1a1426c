/* space.h: what the address space holds, for a scan that must not read what was never written.
 * Context: under the runtime's lock. */
#pragma once
#include "format/glibc.h"
#include "runtime/os/modules.h"

enum os_region_kind {
    OS_REGION_OTHER, /* code, devices, guards, the profile: never the program's pointers */
    OS_REGION_ANONYMOUS,
    OS_REGION_DATA,     /* a private, writable copy of a file */
    OS_REGION_CONSTANT, /* the same, but read-only by now */
    OS_REGION_SHARED,
    OS_REGION_BREAK, /* the heap that brk moves */
    OS_REGION_STACK, /* the first thread's */
};

struct os_region {
    uintptr_t start, end;
    enum os_region_kind kind;
    bool is_readable;
};

/* In order of address, until `visit` returns false. False if they cannot be listed. */
bool os_each_region(bool (*visit)(void *context, struct os_region region), void *context);

enum { OS_PAGES_WINDOW = 512 };

/* Tells which pages have been touched. */
struct os_pages {
    bool is_world_stopped; /* the caller's promise that nothing is unmapped meanwhile */
    long fd, memory_fd, tag_checks;
    bool has_swap, cannot_skip;
    bool gave_up;           /* on a range too large to look through: the answers are not whole */
    uintptr_t first, count; /* the pages that `states` describes */
    uint64_t states[OS_PAGES_WINDOW];
};

/* Until it is closed, the calling thread may read tagged memory through plain addresses. */
void os_pages_open(struct os_pages *pages);
void os_pages_close(struct os_pages *pages);
/* The first stretch of [start, end) that has been touched and is safe to read, given that its
 * region is readable; empty if there is none. `private_only` leaves out files' own pages. */
struct address_range os_pages_next(struct os_pages *pages, uintptr_t start, uintptr_t end,
                                   bool private_only);

/* The first multiple of `step` in [start, end) whose page has been touched, or `end`. */
uintptr_t os_pages_next_multiple(struct os_pages *pages, uintptr_t start, uintptr_t end,
                                 size_t step);
/* Never faults: false if any of it cannot be read. */
bool os_pages_copy(struct os_pages *pages, uintptr_t address, void *out, size_t size);

/* Which of up to 32 mapped pages have memory, as bits; all of them if that cannot be told. For a
 * shared mapping, those that its file has in memory. Context: any. */
uint32_t os_resident_pages(uintptr_t first, size_t count);

struct os_shared_mapping {
    struct address_range range;
    bool is_writable;
    /* Pages that are not in memory may have contents. Otherwise reading one would create it. */
    bool is_on_disk;
};
/* The readable ones that could hold the program's pointers. Not on Windows. */
void os_each_shared_mapping(void (*visit)(void *context, const struct os_shared_mapping *mapping),
                            void *context);

/* Signal stacks. Not on Windows. */

/* The alternate stack that a thread has registered through the C library; empty if none. */
struct address_range os_signal_stack_of(struct os_pages *pages, uintptr_t descriptor);
enum { OS_MAX_SIGNAL_FRAME = 64 << 10 };
/* Where the thread was when its latest signal brought it to that stack; 0 if none has. The top
 * OS_MAX_SIGNAL_FRAME bytes of the stack lie in readable regions. */
uintptr_t os_interrupted_sp(struct os_pages *pages, struct address_range stack);

/* The C library's structures */

uintptr_t os_thread_descriptor(void);
/* The memory that holds the descriptor's stack, from its guard up; empty for the first thread's. */
struct address_range os_stack_of_descriptor(struct os_pages *pages, uintptr_t descriptor);

/* The calling thread's stack if the program supplied it; otherwise empty. Context: any. */
struct address_range os_given_stack(void);
/* Has each such thread make this call last, after other destructors have left their stale words. */
void os_at_given_stack_end(void (*callback)(void));

struct os_thread_memory {
    struct address_range stack; /* as above */
    uintptr_t descriptor;
    bool is_programs;     /* it gave that memory to the library */
    uintptr_t stale_word; /* if it lives: where its stack's last thread left a result, or 0 */
    /* If the thread is dead. Either may be 0. */
    uintptr_t tls_table; /* a block that the library keeps, with those that it lists */
    uintptr_t result;    /* if pthread_join can still give it */
};
/* Visits, perhaps twice, each stack that the library holds for a thread, live or dead, other than
 * the first. False if its records cannot be read or are not recognised. */
bool os_each_thread_stack(struct os_pages *pages,
                          void (*visit)(void *context, const struct os_thread_memory *thread),
                          void *context);

/* Whether its heaps are glibc's: chunks with a header, at least 32 bytes apart, in heaps that grow
 * and shrink at the top. */
bool os_system_heap_has_chunks(void);
/* Whether a program could tell its realloc of no block from its malloc. Not on Windows. */
bool os_system_realloc_has_hook(void);

/* Where the program can store a function to take the place of its malloc; NULL if nowhere. */
void *const volatile *os_system_malloc_hook(void);
/* Whether the environment has it fill new blocks with a pattern. */
bool os_system_malloc_fills_blocks(void);

/* For a heap that cannot be told from the program's own mappings. Either function may be NULL. */
struct os_heap_visitor {
    void (*part)(void *context, struct address_range memory);
    /* Those in use, with the ones that the library took for itself without calling malloc. */
    void (*block)(void *context, struct address_range block);
    void *context;
};
void os_visit_system_heap(const struct os_heap_visitor *visitor);

/* A heap of one of malloc's arenas for threads. */
struct os_arena_heap {
    struct address_range range;
    uintptr_t previous;        /* the start of the arena's heap before this one, or 0 */
    uintptr_t trimmable_until; /* of the free memory above its last block; 0 if unknown */
};
/* The first that starts in [start, end). If there is none, its range is empty and at `end`. */
struct os_arena_heap os_next_arena_heap(struct os_pages *pages, uintptr_t start, uintptr_t end);
/* Whether this live block of malloc's shows that the function above has missed a heap. */
bool os_is_in_unknown_heap(struct os_pages *pages, uintptr_t block);

/* The mapping that a live block of malloc's has to itself; empty if it has none. */
struct address_range os_lone_mapping(struct os_pages *pages, uintptr_t block);
/* Where the row of such mappings that begins at `start` ends, at most at `end`. */
uintptr_t os_skip_lone_mappings(struct os_pages *pages, uintptr_t start, uintptr_t end);

/* The heap of malloc's main arena, which is brk's for as long as that can grow. */
struct os_main_heap {
    uint64_t size;
    uintptr_t end;              /* if it is in one piece; otherwise 0 */
    uintptr_t last;             /* its last chunk */
    struct address_range arena; /* the library's variable that describes it */
};
/* False if the library's records are not recognised. */
bool os_find_main_heap(struct os_pages *pages, struct os_main_heap *out);
/* The size of the piece of it that starts at this page, or 0. */
uint64_t os_main_heap_piece(struct os_pages *pages, const struct os_main_heap *main_heap,
                            uintptr_t page);
/* Whether this live block of malloc's says that it is there. */
bool os_is_in_main_heap(struct os_pages *pages, uintptr_t block);

/* Whether malloc's own pointer to the chunk after a block would land here, in its last word. */
ALWAYS_INLINE bool os_is_next_chunk(uintptr_t pointer, uintptr_t block_end) {
    return pointer % GLIBC_CHUNK_ALIGNMENT == 0 && block_end - pointer <= GLIBC_CHUNK_HEADER;
}
/* Whether this looks like a block to which malloc gave a mapping of its own. */
ALWAYS_INLINE bool os_is_mapped_chunk(uintptr_t address, uint64_t size) {
    return address % ARCH_SMALLEST_PAGE == GLIBC_CHUNK_ALIGNMENT && size >= 64 << 10;
}

/* Visits the loader's record of each module, without its lock. */
void os_each_module_record(void (*visit)(void *context, uintptr_t record), void *context);
/* Its .eh_frame_hdr, or 0, and the readable memory around that; also without the lock. */
uintptr_t os_module_unwind_index(os_module module, struct address_range *readable);
struct address_range os_executable_extent(void);
struct address_range os_runtime_extent(void);
