#include "runtime/sources/resident/snapshot_metrics.h"

#include "runtime/base/arena.h"
#include "runtime/core/samples.h"
#include "runtime/sources/heap/heap_metrics.h"

static struct site_table writer;
static site_id newest;

void snapshot_metrics_start(void) {
    writer = (struct site_table){0};
    newest = 0;
    site_table_assign(&writer, 0);
}

void snapshot_metrics_declare(struct snapshot_metrics *table, const char *event,
                              const struct cairn_metric *metrics, size_t count) {
    *table = (struct snapshot_metrics){
        .group = group_declare(event, NULL, TAG_SIZE_CLASS, SIZE_CLASSES)};
    for (size_t i = 0; i < count; i++)
        group_add_metric(table->group, &metrics[i],
                         (struct metric_record){.kind = METRIC_STORED, .column = (uint8_t)i});
}

uint64_t *snapshot_metrics_row(struct snapshot_metrics *table, cairn_context context,
                               uint64_t size) {
    static struct site_counters discarded;
    if (!table->group) return discarded.columns;
    void *rows = arena_make_room(table->rows, table->count, &table->capacity, sizeof(void *));
    if (rows) table->rows = rows;
    site_id site = rows ? site_for(&writer, context, table->group, size_class(size)) : 0;
    if (!site) {
        sample_dropped(table->group);
        return discarded.columns;
    }
    struct site_counters *counters = site_counters_own(&writer, site);
    if (site > newest) {
        newest = site;
        table->rows[table->count++] = counters;
    }
    return counters->columns;
}

void snapshot_metrics_clear(const struct snapshot_metrics *table, unsigned column) {
    for (size_t i = 0; i < table->count; i++) table->rows[i]->columns[column] = 0;
}
