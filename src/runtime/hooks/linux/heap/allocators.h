/* allocators.h: what the hooks on allocators offer to each other, and to an attach. */
#pragma once
#include "runtime/os/modules.h"

/* What an attach binds in place of the exported four. They tell older blocks from new ones. */
void *attached_malloc(size_t size);
void *attached_calloc(size_t count, size_t size);
void *attached_realloc(void *block, size_t size);
void attached_free(void *block);
/* For all that an allocator other than the C library's may offer beside malloc and its kin. */
const struct os_rebinding *allocators_extras(size_t *count);
/* Before a library is loaded, inside cairn: makes initializers.c's hooks reach it. */
void initializers_before_load(void);
/* Does nothing unless the module is the first mimalloc. False if it could not be hooked. */
bool mimalloc_heaps_hook(os_module module);
