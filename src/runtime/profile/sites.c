#include "runtime/profile/sites.h"

#include <string.h>

#include "runtime/core/arena.h"
#include "runtime/profile/call_tree.h"
#include "runtime/profile/storage.h"

static struct table site_blocks = TABLE(TABLE_SITES, struct site_block_record, 4);
static struct table tally_blocks = TABLE(TABLE_TALLIES, struct tally_block_record, 3);
/* A block's number is its id in the file plus `inherited_blocks`. */
static uint32_t inherited_blocks, blocks_made;
static uint64_t keys_given;

void sites_start(void) {
    inherited_blocks += blocks_made;
    blocks_made = 0;
    keys_given = 0;
}

void tallies_assign(struct tallies *tallies, uint32_t thread) {
    tallies->first_block = inherited_blocks;
    if (tallies->thread != thread) memset(tallies->first_key, 0, sizeof tallies->first_key);
    tallies->thread = thread;
}

bool site_is_inherited(site_id site) { return site / SITES_PER_BLOCK <= inherited_blocks; }

const struct site_record *site_at(site_id site) {
    const struct site_block_record *block =
        table_at(&site_blocks, site / SITES_PER_BLOCK - inherited_blocks);
    return &block->sites[site % SITES_PER_BLOCK];
}

static bool make_room_for(struct tallies *tallies, uint32_t index) {
    if (index < tallies->block_count) return true;
    size_t count = 2 * (size_t)index + 32;
    struct tally **blocks =
        arena_grow(tallies->blocks, tallies->block_count * sizeof(void *), count * sizeof(void *));
    if (!blocks) return false;
    tallies->blocks = blocks;
    tallies->block_count = (uint32_t)count;
    return true;
}

struct tally *tally_for(struct tallies *tallies, site_id site) {
    struct tally *tally = tally_find(tallies, site);
    if (tally || site_is_inherited(site)) return tally;
    uint32_t index = site / SITES_PER_BLOCK - inherited_blocks;
    uint32_t id = 0;
    struct tally_block_record *block =
        make_room_for(tallies, index) ? table_append(&tally_blocks, &id) : NULL;
    if (!block) return NULL;
    STORE_RELEASE(block->site_block, index);
    tallies->blocks[index] = block->tallies;
    return tally_of_own_site(tallies, site);
}

static bool start_site_block(struct tallies *tallies) {
    uint32_t id = 0;
    struct site_block_record *block = table_append(&site_blocks, &id);
    if (!block || id >= INT32_MAX / SITES_PER_BLOCK - inherited_blocks) return false;
    for (uint32_t seen = LOAD_RELAXED(blocks_made); seen < id;) COMPARE_SWAP(blocks_made, seen, id);
    tallies->next_site = (inherited_blocks + id) * SITES_PER_BLOCK;
    tallies->next_record = block->sites;
    return true;
}

site_id site_add(struct tallies *tallies, struct site_record site) {
    if (!tallies->next_record && !start_site_block(tallies)) return 0;
    if (!tally_for(tallies, tallies->next_site)) return 0;
    struct site_record *record = tallies->next_record;
    *record = (struct site_record){.node = site.node, .thread = site.thread, .tag = site.tag};
    STORE_RELEASE(record->group, site.group);
    site_id id = tallies->next_site++;
    tallies->next_record = tallies->next_site % SITES_PER_BLOCK ? record + 1 : NULL;
    return id;
}

/* Each writer has its own keys in the tree, one for each group and tag, so a site is found just as
 * a frame is, and usually on the same cache line as its path's last one. */
static uint32_t key_for(struct tallies *tallies, cairn_group group, uint32_t tag) {
    if (UNLIKELY(!tallies->first_key[group])) {
        uint32_t count = group_at(group)->tag_count;
        uint64_t first = TREE_FIRST_SITE_KEY + FETCH_ADD(keys_given, count);
        if (first + count > UINT32_MAX) return 0;
        tallies->first_key[group] = (uint32_t)first;
    }
    return tallies->first_key[group] + tag;
}

site_id site_for(struct tallies *tallies, cairn_context context, cairn_group group, uint32_t tag) {
    uint32_t id = tree_child(context, key_for(tallies, group, tag));
    if (id == CAIRN_NO_CONTEXT) return 0;
    struct tree_node *node = tree_node(id);
    if (UNLIKELY(!node->below))
        node->below = site_add(
            tallies, (struct site_record){
                         .group = group, .node = context, .thread = tallies->thread, .tag = tag});
    return node->below;
}
