#include "runtime/sources/resident/snapshot_metrics.h"

#include "runtime/core/arena.h"
#include "runtime/core/samples.h"
#include "runtime/sources/heap/heap_metrics.h"

static struct tallies writer;
static site_id newest;

void sheets_start(void) {
    writer = (struct tallies){0};
    newest = 0;
    tallies_assign(&writer, 0);
}

void sheet_declare(struct sheet *sheet, const char *event, const struct cairn_metric *metrics,
                   size_t count) {
    *sheet = (struct sheet){.group = group_declare(event, NULL, TAG_SIZE_CLASS, SIZE_CLASSES)};
    for (size_t i = 0; i < count; i++)
        group_add_metric(sheet->group, &metrics[i],
                         (struct metric_record){.kind = METRIC_STORED, .column = (uint8_t)i});
}

static bool make_room(struct sheet *sheet) {
    if (sheet->count < sheet->capacity) return true;
    size_t capacity = 2 * sheet->capacity + 64;
    struct tally **tallies =
        arena_grow(sheet->tallies, sheet->capacity * sizeof(void *), capacity * sizeof(void *));
    if (!tallies) return false;
    sheet->tallies = tallies;
    sheet->capacity = capacity;
    return true;
}

uint64_t *sheet_row(struct sheet *sheet, cairn_context context, uint64_t size) {
    static struct tally discarded;
    if (!sheet->group) return discarded.columns;
    site_id site =
        make_room(sheet) ? site_for(&writer, context, sheet->group, size_class(size)) : 0;
    if (!site) {
        sample_dropped(sheet->group);
        return discarded.columns;
    }
    struct tally *tally = tally_of_own_site(&writer, site);
    if (site > newest) {
        newest = site;
        sheet->tallies[sheet->count++] = tally;
    }
    return tally->columns;
}

void sheet_clear(const struct sheet *sheet, unsigned column) {
    for (size_t i = 0; i < sheet->count; i++) sheet->tallies[i]->columns[column] = 0;
}
