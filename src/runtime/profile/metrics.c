#include "runtime/profile/metrics.h"

#include <string.h>

#include "runtime/base/arena.h"
#include "runtime/profile/sites.h"
#include "runtime/profile/storage.h"

#define SAME(a, b) ((int)(a) == (int)(b))
_Static_assert(SAME(CAIRN_BYTES, UNIT_BYTES) && SAME(CAIRN_NANOSECONDS, UNIT_NANOSECONDS) &&
                   SAME(CAIRN_MAX, COMBINE_MAX) && SAME(CAIRN_MIN, COMBINE_MIN) &&
                   SAME(CAIRN_ESTIMATED, METRIC_ESTIMATED) &&
                   SAME(CAIRN_INCOMPLETE, METRIC_INCOMPLETE) &&
                   SAME(CAIRN_UNKNOWN, METRIC_UNKNOWN) && SAME(CAIRN_HIDDEN, METRIC_HIDDEN) &&
                   SAME(CAIRN_COUNTS_SAMPLES, METRIC_COUNTS_SAMPLES) &&
                   SAME(CAIRN_GROUP_COLUMNS, SITE_COLUMNS),
               "the interface's numbers are the format's");

static struct table group_records = TABLE(TABLE_GROUPS, 4);
static struct table metric_records = TABLE(TABLE_METRICS, 16);
static struct metric_group groups[MAX_GROUPS] SPARSE;

cairn_group group_declare(const char *event, const char *heap, enum tag_kind tag_kind,
                          uint32_t tag_count) {
    uint32_t id = 0;
    struct group_record *record =
        table_count(&group_records) < MAX_GROUPS ? table_append(&group_records, &id) : NULL;
    if (!record || id >= MAX_GROUPS) return 0;
    groups[id] = (struct metric_group){.record = record, .tag_count = tag_count};
    record->heap = storage_string(heap);
    record->tag_kind = tag_kind;
    STORE_RELEASE(record->event, storage_string(event));
    return record->event ? id : 0;
}

static const char *kept(const char *text) {
    char *copy = arena_allocate(strlen(text) + 1);
    return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}

static bool add_column(struct metric_group *group, const struct cairn_metric *metric,
                       unsigned column) {
    group->combine[column] = (uint8_t)metric->combine;
    if (metric->flags & CAIRN_COUNTS_SAMPLES) group->sample_columns |= 1U << column;
    if (!metric->update) return true;
    if (!group->shared && !(group->shared = arena_allocate(sizeof *group->shared))) return false;
    site_table_assign(group->shared, 0);
    group->update[column] = metric->update;
    return true;
}

bool group_add_metric(cairn_group id, const struct cairn_metric *metric,
                      struct metric_record layout) {
    struct metric_group *group = &groups[id];
    if (!id || !metric->name || group->metric_count == MAX_GROUP_METRICS ||
        layout.column >= SITE_COLUMNS ||
        (!metric->formula && !add_column(group, metric, layout.column)))
        return false;
    uint32_t metric_id = 0;
    struct metric_record *record = table_append(&metric_records, &metric_id);
    if (!record) return false;
    *record = metric->formula ? (struct metric_record){.kind = METRIC_FORMULA} : layout;
    record->description = storage_string(metric->description);
    record->formula = storage_string(metric->formula);
    record->group = id;
    record->flags = metric->flags;
    record->unit = (uint8_t)metric->unit;
    record->combine = (uint8_t)metric->combine;
    record->period = metric->period;
    STORE_RELEASE(record->name, storage_string(metric->name));
    if (!group->record->heap) group->names[group->metric_count] = kept(metric->name);
    group->metrics[group->metric_count++] = record;
    return record->name != 0;
}

cairn_group cairn_declare(const char *event, const struct cairn_metric *metrics, size_t count) {
    cairn_group group = group_declare(event, NULL, TAG_NONE, 1);
    uint8_t column = 0;
    for (size_t i = 0; i < count; i++) {
        struct metric_record layout = {.kind = METRIC_STORED,
                                       .column = metrics[i].formula ? 0 : column++};
        if (group_add_metric(group, &metrics[i], layout)) continue;
        group_mark(group, METRIC_UNKNOWN, true);
        storage_note(NOTE_WARNING,
                     "a source's metrics could not be declared, so it records nothing; "
                     "give each a name, and a group at most 8 stored and 16 in all");
        return 0;
    }
    return group;
}

bool cairn_find_metric(const char *name, cairn_group *group, unsigned *column) {
    for (cairn_group id = 1; id < smaller(table_count(&group_records), MAX_GROUPS); id++) {
        for (uint32_t i = 0; i < groups[id].metric_count; i++) {
            const char *known = groups[id].names[i];
            if (!known || strcmp(known, name) != 0 || groups[id].metrics[i]->kind != METRIC_STORED)
                continue;
            *group = id;
            *column = groups[id].metrics[i]->column;
            return true;
        }
    }
    return false;
}

const struct metric_group *group_at(cairn_group group) { return &groups[group]; }

void group_mark(cairn_group group, uint32_t flags, bool on) {
    for (uint32_t i = 0; i < groups[group].metric_count; i++) {
        uint32_t *word = &groups[group].metrics[i]->flags;
        if (!on)
            __atomic_fetch_and(word, ~flags, __ATOMIC_RELAXED);
        else if (~LOAD_RELAXED(*word) & flags)
            __atomic_fetch_or(word, flags, __ATOMIC_RELAXED);
    }
}
