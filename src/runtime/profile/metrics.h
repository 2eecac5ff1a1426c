/* metrics.h: the metrics that sources have declared. A metric group is those that share a site's
 * counters, one column each. Context: any. A record's name is stored last, with release. */
#pragma once
#include "cairn/source.h"
#include "format/profile.h"
#include "runtime/util/compiler.h"

enum { MAX_GROUPS = 256, MAX_GROUP_METRICS = 16 };

struct metric_group {
    struct group_record *record;
    uint32_t tag_count;
    uint32_t metric_count;
    uint8_t combine[SITE_COLUMNS];
    uint8_t sample_columns; /* a bit for each that counts samples */
    struct metric_record *metrics[MAX_GROUP_METRICS];
    const char *names[MAX_GROUP_METRICS]; /* NULL in a named heap's group */
    uint64_t (*update[SITE_COLUMNS])(uint64_t stored, uint64_t value);
    struct site_table *shared; /* for the columns that have an `update`; under the lock */
};

/* `heap` may be NULL. Sites in the group have tags below `tag_count`. 0 if there is no room. */
cairn_group group_declare(const char *event, const char *heap, enum tag_kind tag_kind,
                          uint32_t tag_count);
/* `layout` gives the kind and columns of a metric that has no formula. */
bool group_add_metric(cairn_group group, const struct cairn_metric *metric,
                      struct metric_record layout);
/* `group` is not 0. */
const struct metric_group *group_at(cairn_group group);
/* Sets or clears metric flags on all of the group's metrics. */
void group_mark(cairn_group group, uint32_t flags, bool on);
