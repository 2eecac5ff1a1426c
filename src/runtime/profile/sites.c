#include "runtime/profile/sites.h"

#include <string.h>

#include "runtime/base/arena.h"
#include "runtime/profile/call_tree.h"
#include "runtime/profile/storage.h"

static struct table site_blocks = TABLE(TABLE_SITES, 4);
static struct table counter_blocks = TABLE(TABLE_SITE_COUNTERS, 3);
/* A block's number is its id in the file plus `inherited_blocks`. */
static uint32_t inherited_blocks, blocks_made;
static uint64_t keys_given;

void sites_start(void) {
    inherited_blocks += blocks_made;
    blocks_made = 0;
    keys_given = 0;
}

void site_table_assign(struct site_table *table, uint32_t thread) {
    table->first_block = inherited_blocks;
    if (table->thread != thread) memset(table->first_key, 0, sizeof table->first_key);
    table->thread = thread;
}

bool site_is_inherited(site_id site) { return site / SITES_PER_BLOCK <= inherited_blocks; }

uint32_t site_in_file(site_id site) { return site - inherited_blocks * SITES_PER_BLOCK; }

const struct site_record *site_at(site_id site) {
    const struct site_block_record *block =
        table_at(&site_blocks, site / SITES_PER_BLOCK - inherited_blocks);
    return &block->sites[site % SITES_PER_BLOCK];
}

static bool make_room_for(struct site_table *table, uint32_t index) {
    if (index < table->block_count) return true;
    size_t count = 2 * (size_t)index + 32;
    struct site_counters **blocks =
        arena_grow(table->blocks, table->block_count * sizeof(void *), count * sizeof(void *));
    if (!blocks) return false;
    table->blocks = blocks;
    table->block_count = (uint32_t)count;
    return true;
}

struct site_counters *site_counters_for(struct site_table *table, site_id site) {
    struct site_counters *counters = site_counters_find(table, site);
    if (counters || site_is_inherited(site)) return counters;
    uint32_t index = site / SITES_PER_BLOCK - inherited_blocks;
    uint32_t id = 0;
    struct counter_block_record *block =
        make_room_for(table, index) ? table_append(&counter_blocks, &id) : NULL;
    if (!block) return NULL;
    STORE_RELEASE(block->site_block, index);
    table->blocks[index] = block->counters;
    return site_counters_own(table, site);
}

static bool start_site_block(struct site_table *table) {
    uint32_t id = 0;
    struct site_block_record *block = table_append(&site_blocks, &id);
    if (!block || id >= INT32_MAX / SITES_PER_BLOCK - inherited_blocks) return false;
    for (uint32_t seen = LOAD_RELAXED(blocks_made); seen < id;) COMPARE_SWAP(blocks_made, seen, id);
    table->next_site = (inherited_blocks + id) * SITES_PER_BLOCK;
    table->next_record = block->sites;
    return true;
}

site_id site_add(struct site_table *table, struct site_record site) {
    if (!table->next_record && !start_site_block(table)) return 0;
    if (!site_counters_for(table, table->next_site)) return 0;
    struct site_record *record = table->next_record;
    *record = (struct site_record){.node = site.node, .thread = site.thread, .tag = site.tag};
    STORE_RELEASE(record->group, site.group);
    site_id id = table->next_site++;
    table->next_record = table->next_site % SITES_PER_BLOCK ? record + 1 : NULL;
    return id;
}

/* Each writer has its own keys in the tree, one for each group and tag, so a site is found just as
 * a frame is, and usually on the same cache line as its path's last one. */
static uint32_t key_for(struct site_table *table, cairn_group group, uint32_t tag) {
    if (UNLIKELY(!table->first_key[group])) {
        uint32_t count = group_at(group)->tag_count;
        uint64_t first = CALL_TREE_FIRST_SITE_KEY + FETCH_ADD(keys_given, count);
        if (first + count > UINT32_MAX) return 0;
        table->first_key[group] = (uint32_t)first;
    }
    return table->first_key[group] + tag;
}

site_id site_for(struct site_table *table, cairn_context context, cairn_group group, uint32_t tag) {
    uint32_t id = call_tree_child(context, key_for(table, group, tag));
    if (id == CAIRN_NO_CONTEXT) return 0;
    struct call_tree_node *node = call_tree_node(id);
    if (UNLIKELY(!node->below))
        node->below = site_add(
            table, (struct site_record){
                       .group = group, .node = context, .thread = table->thread, .tag = tag});
    return node->below;
}
