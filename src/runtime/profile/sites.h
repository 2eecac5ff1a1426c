/* sites.h: where metrics are counted. A site is a call path, on one thread, in one metric group
 * and with one tag. Each thread context has its own counters for every site that it touches,
 * even another thread's, as when it frees that thread's block. So counting needs no atomic
 * instruction, and readers sum all the counters of a site.
 *
 * Context: the thread context that owns the `site_table`; lock-free. Ordering: a site's `group`
 * and a counter block's `site_block` are stored last, with release. Counters are plain stores
 * into the file: a reader, or a kill, may see an event in some of its columns and not yet in the
 * others. */
#pragma once
#include "runtime/profile/metrics.h"

/* Never 0, and below 2^31. Ids go on rising in a forked child, so it can tell its own from
 * its ancestors'. */
typedef uint32_t site_id;

/* One writer's way to its counters. */
struct site_table {
    struct site_counters **blocks; /* by block of sites, counted from `first_block` */
    uint32_t first_block, block_count;
    uint32_t thread;
    site_id next_site; /* in the block that this writer is filling */
    struct site_record *next_record;
    uint32_t first_key[MAX_GROUPS];
};

void sites_start(void);
/* From now on, the sites that this writer makes belong to the given thread record. */
void site_table_assign(struct site_table *table, uint32_t thread);

/* 0 if there is no room. Otherwise site_counters_own may be used. */
site_id site_for(struct site_table *table, cairn_context context, cairn_group group, uint32_t tag);
/* The same, but credited to another thread record, and never found again. */
site_id site_add(struct site_table *table, struct site_record site);
bool site_is_inherited(site_id site);
/* Not for inherited sites. */
uint32_t site_in_file(site_id site);
const struct site_record *site_at(site_id site);

ALWAYS_INLINE struct site_counters *site_counters_own(const struct site_table *table,
                                                      site_id site) {
    return &table->blocks[site / SITES_PER_BLOCK - table->first_block][site % SITES_PER_BLOCK];
}

/* NULL if this writer has none yet. */
ALWAYS_INLINE struct site_counters *site_counters_find(const struct site_table *table,
                                                       site_id site) {
    uint32_t index = site / SITES_PER_BLOCK - table->first_block;
    if (UNLIKELY(index >= table->block_count || !table->blocks[index])) return NULL;
    return &table->blocks[index][site % SITES_PER_BLOCK];
}

/* NULL if the site is inherited or there is no room. */
struct site_counters *site_counters_for(struct site_table *table, site_id site);
