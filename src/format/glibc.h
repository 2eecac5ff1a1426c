/* glibc.h: all that cairn knows of glibc's private structures, on 64-bit Linux, from 2.28 to 2.43.
 *
 * The runtime reads its own process, and the tool another one, so memory is reached through a
 * reader. Nothing is believed for its offset alone: each function checks what it finds, and fails
 * if that is not the structure described here. Its caller's figure is then unknown. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct glibc_reader {
    /* False if any of it cannot be read. */
    bool (*read)(void *context, uint64_t address, void *out, size_t size);
    void *context;
};

/* 0 if it cannot be read. */
static inline uint64_t glibc_word(const struct glibc_reader *reader, uint64_t address) {
    uint64_t word;
    return reader->read(reader->context, address, &word, sizeof word) ? word : 0;
}

/* Threads */

struct glibc_link {
    uint64_t next, previous;
};

/* A thread's descriptor, from its link on. What comes before that depends on the processor. */
struct glibc_descriptor {
    struct glibc_link link;
    uint64_t id_and_cleanup[7];
    uint32_t state, flags;
    uint64_t first_keys[64];
    uint64_t key_blocks[32]; /* the first of them is `first_keys` */
    uint8_t has_keys, reports_events, has_given_stack, padding;
    uint32_t stack_mode; /* takes the place of `has_given_stack` from 2.42 */
    uint64_t locks[2];
    /* The result, the scheduling priority and policy, and the start routine. In 2.28, 2.29 and
     * from 2.42 they come one word later than in the versions between. */
    uint64_t start[4];
    uint64_t events_and_exception[9];
    uint64_t stack, stack_size, guard_size;
};

enum {
    GLIBC_STATE_RELEASED = 0x20, /* it has been joined, or was detached and has ended */
    GLIBC_STACK_MODE_GIVEN = 2,
    GLIBC_DESCRIPTOR_ALIGNMENT = 16,
    GLIBC_MAX_LINK_OFFSET = 1024,
    GLIBC_MAX_DESCRIPTOR_SIZE = 4096,
};

struct glibc_thread {
    uint64_t link; /* where that is in its descriptor */
    uint64_t next; /* link */
    /* The guard, the stack, thread-local storage and the descriptor. Empty for the first thread. */
    uint64_t stack, stack_size, guard_size;
    bool has_given_stack; /* the memory is the program's, through pthread_attr_setstack */
    uint64_t result;      /* of a dead thread, if pthread_join can still give it; or 0 */
    uint64_t result_at;   /* a new thread finds there what its stack's last one returned */
};

static inline bool glibc_is_thread(const struct glibc_reader *reader, uint64_t link) {
    return link && link % GLIBC_DESCRIPTOR_ALIGNMENT == 0 &&
           glibc_word(reader, link + offsetof(struct glibc_descriptor, key_blocks)) ==
               link + offsetof(struct glibc_descriptor, first_keys);
}

static inline size_t glibc_result_index(const uint64_t start[4]) {
    enum { HIGHEST_PRIORITY = 99, HIGHEST_POLICY = 15, POLICY_FLAGS = 0x40000000 };
    return (uint32_t)start[2] <= HIGHEST_PRIORITY &&
           (start[2] >> 32 & ~POLICY_FLAGS) <= HIGHEST_POLICY;
}

static inline bool glibc_read_thread(const struct glibc_reader *reader, uint64_t link,
                                     struct glibc_thread *out) {
    struct glibc_descriptor found;
    if (!reader->read(reader->context, link, &found, sizeof found) ||
        found.key_blocks[0] != link + offsetof(struct glibc_descriptor, first_keys))
        return false;
    size_t result = glibc_result_index(found.start);
    *out = (struct glibc_thread){
        .link = link,
        .next = found.link.next,
        .has_given_stack = found.has_given_stack ||
                           (found.stack_mode == GLIBC_STACK_MODE_GIVEN && !found.guard_size),
        .result = found.state & GLIBC_STATE_RELEASED ? 0 : found.start[result],
        .result_at = link + offsetof(struct glibc_descriptor, start) + result * sizeof link};
    /* The first thread's is said to reach from 0 to the top of the kernel's stack. */
    if (!found.stack) return out->has_given_stack && found.stack_size;
    out->stack = found.stack;
    out->stack_size = found.stack_size;
    out->guard_size = found.guard_size;
    return link - found.stack < found.stack_size && found.guard_size < link - found.stack;
}

/* How far into a descriptor its link is; 0 if this is no descriptor. */
static inline uint64_t glibc_link_offset(const struct glibc_reader *reader, uint64_t descriptor) {
    for (uint64_t offset = 0; offset < GLIBC_MAX_LINK_OFFSET; offset += GLIBC_DESCRIPTOR_ALIGNMENT)
        if (glibc_is_thread(reader, descriptor + offset)) return offset;
    return 0;
}

/* The descriptor starts at the thread pointer on x86-64, and ends there on aarch64. */
static inline bool glibc_thread_at(const struct glibc_reader *reader, uint64_t thread_pointer,
                                   struct glibc_thread *out) {
    uint64_t offset = glibc_link_offset(reader, thread_pointer);
    if (offset) return glibc_read_thread(reader, thread_pointer + offset, out);
    for (; offset < GLIBC_MAX_DESCRIPTOR_SIZE; offset += GLIBC_DESCRIPTOR_ALIGNMENT)
        if (glibc_is_thread(reader, thread_pointer - offset))
            return glibc_read_thread(reader, thread_pointer - offset, out);
    return false;
}

/* Each descriptor is on one of three rings: stacks in use, stacks that the program gave, and dead
 * threads' stacks that await new ones. Their heads are variables of the loader, or before 2.34 of
 * libpthread. Neither exports them, so they are told by the rings that lead back to them. */
struct glibc_thread_search {
    const struct glibc_reader *reader;
    /* If the threads are running, it may be called more than once for a stack. */
    void (*visit)(void *context, const struct glibc_thread *thread);
    void *context;
    unsigned rings, threads, repeats;
    bool has_broken_ring;
};

/* A function that only the module with the heads defines, in the versions before 2.34. */
#define GLIBC_OLD_THREAD_LANDMARK "pthread_getconcurrency"
#define GLIBC_LOADER_LANDMARK "_dl_allocate_tls"

/* Of the two ways round, one holds even while a thread is being added or removed. */
static inline bool glibc_is_head(const struct glibc_reader *reader, uint64_t address,
                                 struct glibc_link head) {
    if (head.next == address)
        return head.previous == address || glibc_is_thread(reader, head.previous);
    return head.previous && head.previous % GLIBC_DESCRIPTOR_ALIGNMENT == 0 &&
           glibc_is_thread(reader, head.next) && !glibc_is_thread(reader, address) &&
           (glibc_word(reader, head.next + offsetof(struct glibc_link, previous)) == address ||
            glibc_word(reader, head.previous) == address);
}

static inline bool glibc_walk_ring(struct glibc_thread_search *search, uint64_t head) {
    enum { MAX_THREADS = 1 << 22 };
    struct glibc_thread thread = {.next = glibc_word(search->reader, head)};
    for (unsigned count = 0; thread.next != head; count++) {
        if (count == MAX_THREADS || !glibc_read_thread(search->reader, thread.next, &thread))
            return false;
        search->threads++;
        if (thread.stack) search->visit(search->context, &thread);
    }
    return true;
}

/* Visits the threads of the rings whose heads are among these variables. */
static inline void glibc_search_threads(struct glibc_thread_search *search, uint64_t start,
                                        uint64_t end) {
    enum { WORDS = 128, ATTEMPTS = 8 }; /* a thread that starts or ends moves to another ring */
    uint64_t words[WORDS + 1];
    for (uint64_t at = (start + 7) & ~(uint64_t)7; at + 2 * sizeof at <= end;
         at += WORDS * sizeof at) {
        size_t count = end - at < sizeof words ? (size_t)(end - at) / sizeof at : WORDS + 1;
        if (!search->reader->read(search->reader->context, at, words, count * sizeof at)) continue;
        for (size_t i = 0; i + 1 < count; i++) {
            uint64_t head = at + i * sizeof at;
            if (!glibc_is_head(search->reader, head, (struct glibc_link){words[i], words[i + 1]}))
                continue;
            unsigned attempt = 0;
            while (attempt < ATTEMPTS && !glibc_walk_ring(search, head)) attempt++;
            search->has_broken_ring |= attempt == ATTEMPTS;
            search->rings++;
        }
    }
}

static inline bool glibc_found_all_threads(const struct glibc_thread_search *search) {
    return search->rings >= 3 && search->threads && !search->has_broken_ring;
}

/* A head is missed if its ring changes between two reads. If that may have happened, this makes the
 * search ready to be done again. */
static inline bool glibc_should_repeat(struct glibc_thread_search *search) {
    enum { MAX_REPEATS = 15 };
    if (glibc_found_all_threads(search) || !search->rings || search->repeats == MAX_REPEATS)
        return false;
    search->repeats++;
    search->rings = search->threads = 0;
    search->has_broken_ring = false;
    return true;
}

/* The allocator */

/* A block follows a word with its chunk's size and flags. A free chunk starts with six words. */
enum {
    GLIBC_CHUNK_HEADER = 8,
    GLIBC_CHUNK_ALIGNMENT = 16,
    GLIBC_SMALLEST_CHUNK = 32,
    GLIBC_FREE_CHUNK_HEAD = 48,
    GLIBC_CHUNK_FOLLOWS_USED = 1,
    GLIBC_CHUNK_MAPPED_ALONE = 2,
    GLIBC_CHUNK_IN_THREAD_ARENA = 4,
    GLIBC_CHUNK_FLAGS = 7,
    GLIBC_SMALLEST_PAGE = 4096,
};

/* What a block of this size can hold if its chunk is no larger than it has to be. */
static inline uint64_t glibc_least_usable_size(uint64_t size) {
    uint64_t least = GLIBC_SMALLEST_CHUNK - GLIBC_CHUNK_HEADER;
    return (((size < least ? least : size) + GLIBC_CHUNK_HEADER - 1) |
            (GLIBC_CHUNK_ALIGNMENT - 1)) -
           (GLIBC_CHUNK_HEADER - 1);
}

/* What a block can hold by the word before it; 0 if that word is no header of such a block. pvalloc
 * rounds up to a page, and a mapping may have had to be far larger for its alignment. */
static inline uint64_t glibc_usable_size(uint64_t block, uint64_t header, uint64_t size) {
    enum { MAX_SLACK = 64, MAX_PAGE_SLACK = (64 << 10) + MAX_SLACK };
    uint64_t chunk_size = header & ~(uint64_t)GLIBC_CHUNK_FLAGS;
    if (header & GLIBC_CHUNK_MAPPED_ALONE) {
        /* It ends with its mapping, or from 2.43 two words sooner and is used like any chunk. */
        uint64_t rest = -(block - GLIBC_CHUNK_ALIGNMENT + chunk_size) % GLIBC_SMALLEST_PAGE;
        uint64_t usable = chunk_size - (rest ? GLIBC_CHUNK_HEADER : GLIBC_CHUNK_ALIGNMENT);
        return usable - size <= UINT32_MAX && rest <= GLIBC_CHUNK_ALIGNMENT ? usable : 0;
    }
    uint64_t usable = chunk_size - GLIBC_CHUNK_HEADER;
    return usable - size <= (block % GLIBC_SMALLEST_PAGE ? MAX_SLACK : MAX_PAGE_SLACK) ? usable : 0;
}

struct glibc_mapping {
    uint64_t start, size;
};

/* The mapping of a block that is mapped alone; its size is 0 for any other. The chunk's first word
 * is its offset in the mapping, which is not 0 if it was aligned. In the newest versions that
 * word's lowest bit is a flag, and the chunk stops two words short of the mapping's end. */
static inline struct glibc_mapping glibc_lone_mapping(const struct glibc_reader *reader,
                                                      uint64_t block) {
    struct {
        uint64_t offset, size;
    } head;
    uint64_t chunk = block - sizeof head;
    if (!reader->read(reader->context, chunk, &head, sizeof head) ||
        head.size % GLIBC_CHUNK_ALIGNMENT != GLIBC_CHUNK_MAPPED_ALONE)
        return (struct glibc_mapping){0};
    uint64_t start = chunk - (head.offset & ~(uint64_t)1);
    uint64_t end = chunk + head.size - GLIBC_CHUNK_MAPPED_ALONE;
    if (end % GLIBC_SMALLEST_PAGE) end += sizeof head;
    return start <= chunk && end > chunk && (start | end) % GLIBC_SMALLEST_PAGE == 0
               ? (struct glibc_mapping){start, end - start}
               : (struct glibc_mapping){0};
}

/* Where the row of such mappings that begins at `start` ends, at most at `end`. An aligned block's
 * mapping still begins with the chunk that it was cut from. */
static inline uint64_t glibc_skip_lone_mappings(const struct glibc_reader *reader, uint64_t start,
                                                uint64_t end) {
    while (start < end) {
        struct glibc_mapping found = glibc_lone_mapping(reader, start + GLIBC_CHUNK_ALIGNMENT);
        if (found.start != start || !found.size || found.size > end - start) break;
        start += found.size;
    }
    return start;
}

/* The heaps of threads' arenas start on multiples of their largest size. That is 64 MiB, or up to
 * 2.42, with the tunable glibc.malloc.hugetlb, four huge pages. */
enum { GLIBC_HEAP_STEP = 8 << 20, GLIBC_MAX_HEAP_HEADER = 128 };

struct glibc_heap {
    uint64_t arena;    /* it lies just behind the header of its first heap */
    uint64_t previous; /* the arena's heap before this one, or 0 */
    uint64_t size, accessible;
};

/* `start` is a multiple of GLIBC_HEAP_STEP. */
static inline bool glibc_read_heap(const struct glibc_reader *reader, uint64_t start,
                                   struct glibc_heap *out) {
    if (!reader->read(reader->context, start, out, sizeof *out)) return false;
    uint64_t first = out->arena - out->arena % GLIBC_HEAP_STEP;
    return out->arena - first - 1 < GLIBC_MAX_HEAP_HEADER && out->previous % GLIBC_HEAP_STEP == 0 &&
           (first == start) == !out->previous && out->size && out->size <= out->accessible &&
           out->accessible <= (start & -start) && out->accessible % GLIBC_SMALLEST_PAGE == 0 &&
           glibc_word(reader, first) == out->arena;
}

static inline bool glibc_heap_holding(const struct glibc_reader *reader, uint64_t address,
                                      struct glibc_heap *out) {
    for (uint64_t size = GLIBC_HEAP_STEP; size <= (uint64_t)4 << 30; size *= 2)
        if (glibc_read_heap(reader, address & -size, out) && address % size < out->accessible)
            return true;
    return false;
}

/* Whether a live block says that it is in a thread's arena, and yet no such heap is around it. */
static inline bool glibc_is_in_unknown_heap(const struct glibc_reader *reader, uint64_t block) {
    struct glibc_heap found;
    return !glibc_heap_holding(reader, block, &found) &&
           glibc_word(reader, block - GLIBC_CHUNK_HEADER) & GLIBC_CHUNK_IN_THREAD_ARENA;
}

struct glibc_arena {
    uint64_t top;         /* the free chunk at the end of its newest heap */
    bool has_fast_chunks; /* small free ones, which malloc_trim first joins to their neighbours */
};

/* After its lock and flags, an arena had a word and ten bins for fast chunks until 2.43. */
static inline bool glibc_read_arena(const struct glibc_reader *reader, uint64_t arena,
                                    struct glibc_arena *out) {
    uint64_t words[13];
    if (!reader->read(reader->context, arena, words, sizeof words)) return false;
    *out = words[1] > 1 ? (struct glibc_arena){words[1], false}
                        : (struct glibc_arena){words[12], words[1] == 1};
    struct glibc_heap found;
    return out->top % GLIBC_CHUNK_ALIGNMENT == 0 && glibc_heap_holding(reader, out->top, &found) &&
           found.arena == arena;
}

/* What ends an arena. The last bin is never used, so it is an empty ring. */
struct glibc_arena_end {
    struct glibc_link last_bin;
    uint32_t bin_map[4];
    uint64_t next, next_free, threads; /* the arenas form a ring */
    uint64_t size, largest_size;
};

enum {
    GLIBC_ARENA_TOP_TO_END = 254 * 8,
    GLIBC_ARENA_TOP_OFFSET = 8,
    GLIBC_OLD_ARENA_TOP_OFFSET = 96, /* with the bins for fast chunks */
    GLIBC_ARENA_NOT_CONTIGUOUS = 2,
    GLIBC_FENCE_SIZE = 16,
};

struct glibc_main_arena {
    uint64_t start, end; /* of the variable */
    uint64_t top;
    uint64_t size;      /* of all that it has taken from the kernel */
    bool is_contiguous; /* false once brk has failed, and it has gone on in plain mappings */
};

static inline bool glibc_is_in_arena_ring(const struct glibc_reader *reader, uint64_t arena,
                                          uint64_t next_offset) {
    enum { MAX_ARENAS = 1 << 16 };
    uint64_t at = glibc_word(reader, arena + next_offset);
    for (unsigned count = 0; at && at != arena && count < MAX_ARENAS; count++)
        at = glibc_word(reader, at + next_offset);
    return at == arena;
}

/* The main arena is a variable of the C library's that is not exported. `end` is where one of those
 * holds its own address less a chunk's two words, as an empty bin does. */
static inline bool glibc_read_main_arena(const struct glibc_reader *reader, uint64_t end,
                                         struct glibc_main_arena *out) {
    struct glibc_arena_end found;
    if (!reader->read(reader->context, end, &found, sizeof found) ||
        found.last_bin.next != found.last_bin.previous || found.size > found.largest_size)
        return false;
    uint64_t top_at = end - GLIBC_ARENA_TOP_TO_END;
    uint64_t next_at = end + offsetof(struct glibc_arena_end, next);
    uint64_t arena = top_at - GLIBC_OLD_ARENA_TOP_OFFSET;
    if (!glibc_is_in_arena_ring(reader, arena, next_at - arena)) {
        arena = top_at - GLIBC_ARENA_TOP_OFFSET;
        if (!glibc_is_in_arena_ring(reader, arena, next_at - arena)) return false;
    }
    *out = (struct glibc_main_arena){
        .start = arena,
        .end = end + sizeof found,
        .top = glibc_word(reader, top_at),
        .size = found.size,
        .is_contiguous = !(glibc_word(reader, arena) >> 32 & GLIBC_ARENA_NOT_CONTIGUOUS)};
    return true;
}

/* 0 if this is no chunk of the main arena's. */
static inline uint64_t glibc_main_chunk_size(const struct glibc_reader *reader, uint64_t chunk) {
    uint64_t size = glibc_word(reader, chunk + GLIBC_CHUNK_HEADER) & ~GLIBC_CHUNK_FOLLOWS_USED;
    return size % GLIBC_CHUNK_ALIGNMENT || chunk + size < chunk ? 0 : size;
}

/* The main arena keeps no list of its mappings. Each is a row of chunks that ends with the top one
 * or with two fences, at the end of a page. Gives the size of one that starts here, or 0. */
static inline uint64_t glibc_main_mapping_size(const struct glibc_reader *reader, uint64_t top,
                                               uint64_t start) {
    if (glibc_word(reader, start) ||
        !(glibc_word(reader, start + GLIBC_CHUNK_HEADER) & GLIBC_CHUNK_FOLLOWS_USED))
        return 0;
    uint64_t previous = 0;
    for (uint64_t at = start, size; (size = glibc_main_chunk_size(reader, at)); at += size) {
        bool is_last = at == top || (size == GLIBC_FENCE_SIZE && previous == GLIBC_FENCE_SIZE);
        if (is_last && (at + size) % GLIBC_SMALLEST_PAGE == 0) return at + size - start;
        previous = size;
    }
    return 0;
}

/* The rest */

/* The start of a mutex. The loader's locks are recursive ones, somewhere in this variable. */
#define GLIBC_LOADER_STATE "_rtld_global"
struct glibc_mutex {
    int lock, count, owner, users, kind;
};
enum { GLIBC_LOCK_CONTENDED = 2, GLIBC_MUTEX_RECURSIVE = 1 };

static inline bool glibc_is_held_recursive_mutex(const struct glibc_mutex *mutex) {
    return mutex->kind == GLIBC_MUTEX_RECURSIVE && mutex->lock >= 1 &&
           mutex->lock <= GLIBC_LOCK_CONTENDED && mutex->count && mutex->users == 1;
}

/* Among a FILE's flags. */
enum { GLIBC_STREAM_HAS_FILE = 0x2000 };
