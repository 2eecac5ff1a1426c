/* mappings.h: the program's own live mappings, each with the call path that made it.
 *
 * These are what it got from mmap and mremap, less what it has unmapped since. Those of the
 * allocator, the loader, the C library (thread stacks) and cairn are not among them.
 *
 * Ordering: Changes take the runtime's lock, inside a sequence lock whose version is odd meanwhile.
 *           mappings_find searches without the lock, and again under it if the version moved. */
#pragma once
#include "runtime/os/modules.h"
#include "runtime/profile/sites.h"

struct program_mapping {
    struct address_range range; /* whole pages */
    /* CAIRN_NO_CONTEXT if it was inherited through fork, or made during a pause. */
    cairn_context context;
    bool is_file;
};

/* From the `process_start` of every source that uses the map, in a forked child too. Only the first
 * call in a process does anything; the very first takes the loader's lock. */
void mappings_start(void);
/* Both run inside cairn, with no lock held. Either may be NULL. */
struct mappings_observer {
    void (*mapped)(const struct program_mapping *mapping);
    /* Before munmap, mremap or MAP_FIXED, which may yet fail. The range may hold anything. */
    void (*before_unmap)(struct address_range range);
};
/* After mappings_start, in a forked child too. There is one observer. */
void mappings_observe(const struct mappings_observer *observer);
/* From now on, counts mappings in these columns of the group. */
enum { MAPPINGS_MAPPED, MAPPINGS_UNMAPPED, MAPPINGS_CALLS };
void mappings_count_in(cairn_group group);

/* Context: any. Takes the runtime's lock only while another thread is changing the map. */
bool mappings_find(uintptr_t address, struct program_mapping *out);
/* In address order. Context: under the runtime's lock. */
void mappings_each(void (*visit)(const struct program_mapping *mapping));

enum mapping_maker { MAKER_UNKNOWN, MAKER_PROGRAM, MAKER_ALLOCATOR };
/* Who mapped the memory at `start`. Lowers `*end` to where that mapping ends, or the next one of a
 * known maker begins. Context: under the runtime's lock. */
enum mapping_maker mappings_maker(uintptr_t start, uintptr_t *end);
