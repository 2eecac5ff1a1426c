/* sparse.h: an array of ids that takes room only where it is used. Unlike a hash map it keeps
 * neighbours together, so a loop over a process's call paths mostly stays in the cache. */
#pragma once
#include <stdint.h>

#include "base/alloc.h"

enum { SPARSE_PAGE = 512 };

/* All zeros is empty. */
struct sparse {
    VEC(uint32_t *) pages;
};

/* An entry is 0 until it is written. The pointer lasts. */
static inline uint32_t *sparse_at(struct sparse *sparse, uint32_t index) {
    while (sparse->pages.count <= index / SPARSE_PAGE) VEC_PUSH(sparse->pages, NULL);
    uint32_t **page = &sparse->pages.items[index / SPARSE_PAGE];
    if (!*page) *page = xcalloc(SPARSE_PAGE, sizeof **page);
    return *page + index % SPARSE_PAGE;
}

static inline void sparse_free(struct sparse *sparse) {
    VEC_EACH(page, sparse->pages) free(*page);
    VEC_FREE(sparse->pages);
}
