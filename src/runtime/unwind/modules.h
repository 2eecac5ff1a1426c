/* modules.h: the executable and libraries that stacks have crossed, recorded when first seen.
 * Context: any. Changes take the runtime's lock, but lookups do not: a module is filled in before
 * release stores set `loaded_as` and link it, readers load both with acquire, and none is freed. */
#pragma once
#include "runtime/os/modules.h"
#include "runtime/unwind/cfi.h"

struct module {
    os_module loaded_as; /* NULL while unloaded */
    struct module *next_in_bucket, *next;
    uint32_t id;
    uintptr_t bias, entry_point;
    struct address_range extent;
    struct cfi_tables tables;
    /* A file that is loaded again gets its old module back, with these frames and their rules. */
    struct code_frame **frames;
    unsigned frame_bits; /* there are two to this power of those trees: more for more code */
    const struct module_record *record;
    char path[];
};

void modules_start(void);
/* Code in no module belongs to one with id 0. NULL if there is no room. */
struct module *module_at(uintptr_t address);
/* The loader is freeing this block, which may be its record of a module. */
void modules_notice_free(const void *block);
/* Looks for modules that are no longer loaded. */
void modules_notice_unloads(void);
