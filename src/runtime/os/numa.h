/* numa.h: which NUMA node holds a page. Only the kernel's own answer counts: a memory policy or a
 * full node puts a page away from the thread that touched it. */
#pragma once
#include "runtime/util/compiler.h"

enum { OS_NUMA_UNKNOWN = -1, OS_NUMA_REFUSED = -2 };

/* Before the other. Reads a file. */
void os_numa_start(void);
/* The node of a page that is present. Unknown if it has no memory of its own, having only been
 * read; refused if the system does not tell. Context: any. */
int os_numa_node(uintptr_t address);
