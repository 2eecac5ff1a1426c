/* results.c: a scan's results, in the profile. */
#include <string.h>

#include "runtime/base/arena.h"
#include "runtime/profile/storage.h"
#include "runtime/sources/leaks/scan.h"

enum { LOST_BYTES, LOST_COUNT, INDIRECT_BYTES, INDIRECT_COUNT };

/* What is reachable is a formula, so the split adds up whatever happens after the scan. */
static const struct cairn_metric metrics[] = {
    [LOST_BYTES] = {"lost_bytes", "bytes that nothing leads to", .unit = CAIRN_BYTES},
    [LOST_COUNT] = {"lost_count", "blocks that nothing leads to", .unit = CAIRN_COUNT},
    [INDIRECT_BYTES] = {"indirect_bytes", "lost bytes that hang from other lost blocks",
                        .unit = CAIRN_BYTES},
    [INDIRECT_COUNT] = {"indirect_count", "lost blocks that hang from other lost blocks",
                        .unit = CAIRN_COUNT},
    {"reachable_bytes", "bytes not freed but still reachable", .unit = CAIRN_BYTES,
     .formula = "leaked_bytes - lost_bytes"},
    {"reachable_count", "blocks not freed but still reachable",
     .formula = "leaked_count - lost_count"},
};

static struct table scans = TABLE(TABLE_SCAN, 2);
static struct table loss_records = TABLE(TABLE_LOSSES, 8);

static struct {
    cairn_group group;
    struct site_table site_table;
    /* For each of the heap's sites, its counterpart in this metric group. */
    site_id *counterparts;
    size_t counterpart_count;
} results;

bool results_declare(void) {
    if (results.group) results = (__typeof__(results)){0};
    results.group = group_declare("MEMLEAK", NULL, TAG_SIZE_CLASS, SIZE_CLASSES);
    for (size_t i = 0; i < COUNT_OF(metrics); i++) {
        struct cairn_metric metric = metrics[i];
        metric.flags = METRIC_UNKNOWN | METRIC_AT_EXIT;
        struct metric_record layout = {.kind = METRIC_STORED, .column = (uint8_t)i};
        if (!group_add_metric(results.group, &metric, layout)) return false;
    }
    site_table_assign(&results.site_table, 0);
    return true;
}

static struct site_counters *counters_for(site_id site) {
    size_t index = site - (size_t)results.site_table.first_block * SITES_PER_BLOCK;
    if (index >= results.counterpart_count) {
        site_id *counterparts =
            arena_grow(results.counterparts, results.counterpart_count * sizeof *counterparts,
                       2 * index * sizeof *counterparts);
        if (!counterparts) return NULL;
        results.counterparts = counterparts;
        results.counterpart_count = 2 * index;
    }
    site_id *counterpart = &results.counterparts[index];
    if (!*counterpart) {
        struct site_record record = *site_at(site);
        record.group = results.group;
        *counterpart = site_add(&results.site_table, record);
    }
    return *counterpart ? site_counters_own(&results.site_table, *counterpart) : NULL;
}

static bool publish_loss(const struct loss *loss, uint32_t id) {
    struct site_counters *counters = counters_for(loss->site);
    struct loss_record *record = id < table_count(&loss_records) ? table_at(&loss_records, id)
                                                                 : table_append(&loss_records, &id);
    if (!counters || !record) return false;
    counters->columns[LOST_BYTES] += loss->bytes;
    counters->columns[LOST_COUNT] += loss->count;
    counters->columns[INDIRECT_BYTES] += loss->is_indirect ? loss->bytes : 0;
    counters->columns[INDIRECT_COUNT] += loss->is_indirect ? loss->count : 0;
    const struct site_record *site = site_at(loss->site);
    *record = (struct loss_record){.bytes = loss->bytes,
                                   .node = site->node,
                                   .thread = site->thread,
                                   .owner = site_at(loss->owner)->node,
                                   .is_indirect = loss->is_indirect};
    STORE_RELEASE(record->count, loss->count);
    return true;
}

static void withdraw_figures(void) {
    group_mark(results.group, METRIC_UNKNOWN, true);
    RELEASE_FENCE();
    group_mark(results.group, METRIC_INCOMPLETE | METRIC_INTERIM, false);
    for (size_t i = 0; i < results.site_table.block_count; i++)
        if (results.site_table.blocks[i])
            memset(results.site_table.blocks[i], 0, SITES_PER_BLOCK * sizeof(struct site_counters));
    for (uint32_t id = 1; id < table_count(&loss_records); id++)
        ((struct loss_record *)table_at(&loss_records, id))->count = 0;
}

bool results_publish(const struct losses *losses, uint32_t flags) {
    withdraw_figures();
    uint32_t id = 1;
    for (size_t i = 0; i < losses->capacity; i++)
        if (losses->slots[i].count && !publish_loss(&losses->slots[i], id++)) return false;
    group_mark(results.group, flags, true);
    RELEASE_FENCE();
    group_mark(results.group, METRIC_UNKNOWN, false);
    return true;
}

void results_conclude(struct scan_record record) {
    if (record.outcome != SCAN_DONE) withdraw_figures();
    uint32_t id = 1;
    struct scan_record *stored =
        table_count(&scans) > id ? table_at(&scans, id) : table_append(&scans, &id);
    if (stored) *stored = record;
}
