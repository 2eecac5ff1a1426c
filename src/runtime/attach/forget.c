#include "runtime/attach/forget.h"

#include "runtime/sources/heap/blocks.h"
#include "runtime/sources/heap/sampled_blocks.h"

/* A leaf starts a mapping's page, and a few spare entries follow it on one more. */
static void empty_leaves(uint32_t *const *branch) {
    size_t size = (sizeof(uint32_t) << (BLOCKS_LEAF_BITS - blocks.granule_bits)) + os_page_size();
    for (size_t i = 0; i < 1 << BLOCKS_BRANCH_BITS; i++)
        if (branch[i]) os_discard(branch[i], size);
}

void forget_blocks(void) {
    for (size_t i = 0; i < COUNT_OF(blocks.roots); i++)
        if (blocks.roots[i]) empty_leaves(blocks.roots[i]);
    sampled_forget();
}
