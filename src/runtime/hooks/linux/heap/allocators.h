/* allocators.h: the allocation hooks that an attach installs, where exported names bind nothing. */
#pragma once
#include "runtime/os/modules.h"

/* In place of the exported four. They also tell blocks from before the attach from later ones. */
void *attached_malloc(size_t size);
void *attached_calloc(size_t count, size_t size);
void *attached_realloc(void *block, size_t size);
void attached_free(void *block);
/* For all that an allocator other than the C library's may offer beside malloc and its kin. */
const struct os_rebinding *allocators_extras(size_t *count);
