/* sites.h: one writer's site counters. A site is a call path, on one thread, in one group and with
 * one tag. Any writer may add to any site, but only ever in its own tally for it: readers sum them.
 * Context: the thread context that owns the `site_table`. Lock-free. */
#pragma once
#include "runtime/profile/metrics.h"

/* Never 0, and below 2^31. Ids go on rising in a forked child, which so tells its own from its
 * ancestors'. */
typedef uint32_t site_id;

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
void site_table_assign(struct site_table *site_table, uint32_t thread);

/* 0 if there is no room. Otherwise site_counters_own may be used. */
site_id site_for(struct site_table *site_table, cairn_context context, cairn_group group,
                 uint32_t tag);
/* The same, but credited to another thread record, and never found again. */
site_id site_add(struct site_table *site_table, struct site_record site);
bool site_is_inherited(site_id site);
/* Not for inherited sites. */
const struct site_record *site_at(site_id site);

ALWAYS_INLINE struct site_counters *site_counters_own(const struct site_table *site_table,
                                                      site_id site) {
    return &site_table
                ->blocks[site / SITES_PER_BLOCK - site_table->first_block][site % SITES_PER_BLOCK];
}

/* NULL if this writer has none yet. */
ALWAYS_INLINE struct site_counters *site_counters_find(const struct site_table *site_table,
                                                       site_id site) {
    uint32_t index = site / SITES_PER_BLOCK - site_table->first_block;
    if (UNLIKELY(index >= site_table->block_count || !site_table->blocks[index])) return NULL;
    return &site_table->blocks[index][site % SITES_PER_BLOCK];
}

/* NULL if the site is inherited or there is no room. */
struct site_counters *site_counters_for(struct site_table *site_table, site_id site);
