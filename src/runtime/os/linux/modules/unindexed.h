/* unindexed.h: unwind information that has no .eh_frame_hdr, as Debian's musl-gcc links it.
 * Context: under the runtime's lock. */
#pragma once
#include "runtime/os/linux/modules/dynamic.h"
#include "runtime/os/modules.h"

/* Fills in the three unwind fields, given the extent, if the module has any entries. */
void make_unwind_table(struct segments segments, uintptr_t bias, os_allocator *allocate,
                       struct os_module_facts *facts);
