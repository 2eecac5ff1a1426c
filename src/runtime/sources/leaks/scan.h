/* scan.h: the steps of one scan, and what they share.
 * Context: under the runtime's lock, with the other threads stopped. A step that runs out of
 * scratch does what it can, and the scan's result is then thrown away. */
#pragma once
#include "format/records/leaks.h"
#include "runtime/os/space.h"
#include "runtime/os/stop_the_world.h"
#include "runtime/sources/leaks/index.h"
#include "runtime/sources/leaks/range_list.h"
#include "runtime/sources/mmap/mappings.h"
#include "runtime/unwind/cfi.h"

struct region {
    struct os_region os;
    uintptr_t readable_until; /* through the regions that adjoin it */
    bool is_allocators;       /* it looks like the heap of an allocator library */
    bool is_programs;         /* it is known not to be, or not wholly */
    enum mapping_maker maker; /* regions are split where this changes */
    uintptr_t heap_block;     /* one that is not mapped alone, or 0 */
    bool has_thread;          /* a live thread's descriptor is here */
};

/* What never changes in a process, found early as finding it may take the loader's lock. */
struct scan_modules {
    struct address_range executable, library;
    os_module runtime_module, library_module;
    struct address_range allocator_locals; /* of an allocator library, from a thread's descriptor */
    uint32_t allocator_id;                 /* in the profile; 0 for the C library's */
};

/* The scanning thread, as it was when it entered the scan. */
struct caller {
    struct registers registers;
    unsigned library_frames;
    bool is_mid_allocation; /* through an allocation, so cairn's own frames may hold a root */
};

struct scan {
    const struct scan_modules *modules;
    struct caller caller;
    struct os_world world;
    struct os_pages *pages;
    struct region *regions;
    size_t region_count;
    struct index index;
    size_t own_blocks_left; /* neither inherited nor known to be reachable */
    bool has_inherited_blocks;
    bool has_unreadable_blocks;
    struct range_list dead_stack; /* in order and apart; some of it may lie in blocks */
    bool has_dead_stack_in_blocks;
    enum scan_outcome failure; /* if the roots could not be had; otherwise 0 */

    /* The blocks that have been found but not read yet. */
    uintptr_t *queue;
    size_t queued;
};

#define EACH_REGION(region, scan)                    \
    for (struct region * (region) = (scan)->regions; \
         (region) < (scan)->regions + (scan)->region_count; (region)++)

/* Those that overlap [from, to). */
#define EACH_REGION_IN(region, scan, from, to)                                           \
    for (struct region * (region) = scan_region_from(scan, from);                        \
         (region) < (scan)->regions + (scan)->region_count && (region)->os.start < (to); \
         (region)++)

/* regions.c */

/* Lists the regions and indexes the blocks. False if the regions cannot be listed. */
bool scan_list_regions(struct scan *scan);
/* The first that ends above the address; one past the last if there is none. */
struct region *scan_region_from(const struct scan *scan, uintptr_t address);
/* NULL if the address is not mapped. */
struct region *scan_region_at(const struct scan *scan, uintptr_t address);

/* follow_pointers.c */

/* These mark all that can be reached from a root. */
void follow_pointer(struct scan *scan, uintptr_t pointer);
void follow_words(struct scan *scan, struct address_range words);
void follow_registers(struct scan *scan, struct address_range words);
/* Marks a block and those that it points to, but nothing that they point to. */
void follow_table(struct scan *scan, uintptr_t pointer);
/* Within one region. Leaves out the blocks in it, and the pages that were never touched. */
void follow_memory(struct scan *scan, const struct region *region, uintptr_t start, uintptr_t end);
/* The same for one page, touched or not, that is known to be readable. */
void follow_page(struct scan *scan, uintptr_t start);
/* The same as follow_memory, across regions. */
void follow_span(struct scan *scan, uintptr_t start, uintptr_t end);
/* The block in which the address lies, or 0. */
uintptr_t scan_block_around(const struct scan *scan, uintptr_t address);
/* Sets `members` of the lost blocks that this one treats as its parts or peers. */
void follow_members(struct scan *scan, uintptr_t block);
/* Visits, in one plane, the unvisited blocks that can be reached from one, starting with itself. */
void follow_lost(struct scan *scan, int plane, uintptr_t first,
                 void (*visit)(void *context, uintptr_t address, struct block block),
                 void *context);

/* roots.c, of which each system has its own. The files after it, up to exit_frames.c, are Linux's.
 */

/* At start-up, if every block is to be recorded: starts what keeps stale pointers out of a scan. */
void scan_prepare(bool forked);
void scan_roots(struct scan *scan);

/* stacks.c */

struct stacks {
    struct registers caller;
    struct range_list tls_tables, results; /* of dead threads: one word at each address */
};

/* Fills in the scan's dead stack, and follows no pointer. */
struct stacks stacks_find(struct scan *scan);

/* given_stacks.c */

/* From now on, a thread on such a stack notes the words that it leaves there. */
void given_stacks_start(void);
/* Adds the words that dead threads left on stacks of the program's, if they are still there. */
void given_stacks_find_dead(struct scan *scan, const struct range_list *live);

/* library_heap.c */

/* As mappings_maker. */
enum mapping_maker library_heap_maker(uintptr_t start, uintptr_t *end);
/* Adds the memory of an allocator library, after stacks_find. */
void library_heap_find(struct scan *scan, struct range_list *holes);
/* The blocks that it keeps for itself, though its variables are no roots. */
void library_heap_follow_blocks(struct scan *scan);

/* shared_pages.c */

/* The pages of shared mappings that have contents, though the process does not have them now. */
void follow_absent_shared_pages(struct scan *scan);

/* main_heap.c */

/* Visits the parts of glibc's main heap that the kernel does not list as brk's, and its arena.
 * False if some of them were not found. */
bool main_heap_visit_outside_break(struct scan *scan,
                                   void (*visit)(void *context, struct address_range part),
                                   void *context);

/* break.c */
void follow_own_break(struct scan *scan);

/* caller.c */

/* The registers of the innermost frame that is the program's. The frames below it were built on
 * dead stack, and their gaps hold stale pointers. */
struct registers caller_registers(const struct caller *caller, const struct scan_modules *modules);

/* exit_frames.c */

/* `entry` covers the call that returns to registers->ip. False, with nothing changed, at a signal
 * frame or if the caller cannot be found further up the stack. */
bool step_to_caller(struct registers *registers, const struct cfi_entry *entry);

/* lost_blocks.c */

/* The lost blocks of one site that hang from one owner's site, like Memcheck's loss record. */
struct loss {
    site_id site, owner;
    bool is_indirect;
    uint64_t count, bytes; /* a count of 0 is an empty slot */
};

struct losses {
    struct loss *slots;
    size_t capacity, count;
};

/* Sums the blocks that no root reached. */
struct losses scan_losses(struct scan *scan);

/* results.c. These need only the runtime's lock. */

/* False if there is no room for the metrics. */
bool results_declare(void);
/* Replaces the figures, and gives them these metric flags. False if there is no room. */
bool results_publish(const struct losses *losses, uint32_t flags);
/* Any outcome but SCAN_DONE makes the figures unknown. */
void results_conclude(struct scan_record record);
