/* process_summary.c: what a merge keeps of one process: the tables that name no call path, and
 * totals. */
#include "format/carried_rules.h"
#include "format/children.h"
#include "format/jit.h"
#include "format/job.h"
#include "format/leaks.h"
#include "format/log.h"
#include "format/resident.h"
#include "format/timeline.h"
#include "model/load/merged.h"
#include "store/jit.h"
#include "store/tables.h"

enum { MAX_STRING_FIELDS = 4, MAX_RESIDENT_POINTS = 64, MAX_ARGUMENT_BYTES = 1 << 16 };

struct summary {
    struct image *image;
    struct bytes strings;
    struct idmap string_ids;
    VEC(struct stored_table) tables;
};

static uint32_t copy_string(struct summary *summary, uint32_t id) {
    uint32_t copy = idmap_find(&summary->string_ids, id);
    if (copy != IDMAP_NONE) return copy;
    copy = bytes_add_string(&summary->strings, image_string(summary->image, id));
    return idmap_add(&summary->string_ids, id, copy);
}

/* These adjust a table's copy in place, and return how many records it then has. */
static size_t copy_arguments(struct summary *summary, void *records, size_t count) {
    (void)count;
    struct process_record *process = records;
    uint32_t id = process->arguments;
    size_t start = summary->strings.count;
    uint32_t copied = 0;
    for (; id && copied < process->argument_count &&
           summary->strings.count - start < MAX_ARGUMENT_BYTES;
         copied++) {
        const char *word = image_string(summary->image, id);
        bytes_add(&summary->strings, word, strlen(word) + 1);
        id += strlen(word) + 1;
    }
    process->arguments = copied ? start : 0;
    process->argument_count = copied;
    return 1;
}

static size_t keep_executable(struct summary *summary, void *records, size_t count) {
    (void)summary;
    struct module_record *modules = records;
    for (size_t i = 1; i < count; i++) {
        if (!(modules[i].flags & MODULE_EXECUTABLE)) continue;
        modules[1] = modules[i];
        return 2;
    }
    return 0;
}

static size_t forget_creators(struct summary *summary, void *records, size_t count) {
    (void)summary;
    for (size_t i = 0; i < count; i++) ((struct thread_record *)records)[i].creator = 0;
    return count;
}

/* The names are in the call paths. That one is doubtful is all that is left to say. */
static size_t keep_doubt(struct summary *summary, void *records, size_t count) {
    (void)count;
    *(struct jit_name_record *)records = (struct jit_name_record){.was_reused = true};
    return jit_has_reused_addresses(summary->image);
}

static size_t thin_resident(struct summary *summary, void *records, size_t count) {
    (void)summary;
    struct resident_record *points = records;
    size_t stride = count / MAX_RESIDENT_POINTS + 1;
    for (size_t i = 0; i < count; i++) {
        struct resident_record point = points[i];
        if (point.bytes > point.highest) point.highest = point.bytes;
        if (i % stride && points[i / stride].highest > point.highest)
            point.highest = points[i / stride].highest;
        points[i / stride] = point;
    }
    return count / stride + (count % stride != 0);
}

/* A table that is not here is left out of a merge. `strings` has the offsets of string ids, each
 * plus one. */
#define AT(record, field) (offsetof(struct record, field) + 1)
static const struct kept_table {
    uint32_t type, record_size;
    size_t (*adjust)(struct summary *summary, void *records, size_t count);
    size_t strings[MAX_STRING_FIELDS];
} kept_tables[] = {
    {TABLE_PROCESS,
     sizeof(struct process_record),
     copy_arguments,
     {AT(process_record, executable), AT(process_record, host), AT(process_record, job),
      AT(process_record, events)}},
    {TABLE_GROUPS,
     sizeof(struct group_record),
     NULL,
     {AT(group_record, event), AT(group_record, heap)}},
    {TABLE_METRICS,
     sizeof(struct metric_record),
     NULL,
     {AT(metric_record, name), AT(metric_record, description), AT(metric_record, formula)}},
    {TABLE_MODULES, sizeof(struct module_record), keep_executable, {AT(module_record, path)}},
    {TABLE_THREADS, sizeof(struct thread_record), forget_creators, {0}},
    {TABLE_NOTES, sizeof(struct note_record), NULL, {AT(note_record, text)}},
    {TABLE_LOG, sizeof(struct note_record), NULL, {AT(note_record, text)}},
    {TABLE_SERIES, sizeof(struct series_record), NULL, {0}},
    {TABLE_RESIDENT, sizeof(struct resident_record), thin_resident, {0}},
    {TABLE_USER_COUNTERS,
     sizeof(struct user_counter_record),
     NULL,
     {AT(user_counter_record, name), AT(user_counter_record, domain)}},
    {TABLE_BREAKDOWNS, sizeof(struct breakdown_record), NULL, {0}},
    {TABLE_OUTSIDE_BREAKDOWN, sizeof(struct breakdown_record), NULL, {0}},
    {TABLE_JIT_NAMES, sizeof(struct jit_name_record), keep_doubt, {0}},
    {TABLE_CHILDREN, sizeof(struct child_record), NULL, {0}},
    {TABLE_SCAN, sizeof(struct scan_record), NULL, {0}},
    {TABLE_CARRIED_RULES,
     sizeof(struct carried_rules_record),
     NULL,
     {AT(carried_rules_record, name), AT(carried_rules_record, text)}},
    {TABLE_JOB, sizeof(struct job_record), NULL, {0}},
};

static void copy_table(struct summary *summary, const struct kept_table *kept) {
    size_t count;
    const void *original = image_table(summary->image, kept->type, kept->record_size, &count);
    if (!count) return;
    char *records = xmemdup(original, count * kept->record_size, count * kept->record_size);
    if (kept->adjust) count = kept->adjust(summary, records, count);
    for (size_t i = 0; i < count; i++) {
        for (size_t n = 0; n < MAX_STRING_FIELDS && kept->strings[n]; n++) {
            uint32_t *id = (uint32_t *)(records + i * kept->record_size + kept->strings[n] - 1);
            *id = copy_string(summary, *id);
        }
    }
    VEC_PUSH(summary->tables, (struct stored_table){kept->type, kept->record_size, count, records});
}

static void add_statistics(struct summary *summary, const struct process *process) {
    struct statistic_record *records = xcalloc(STAT_COUNT, sizeof *records);
    size_t count = 0;
    for (size_t i = 0; i < STAT_COUNT; i++)
        if (process->stats[i])
            records[count++] = (struct statistic_record){
                process->stats[i], bytes_add_string(&summary->strings, statistics[i].key), 0};
    VEC_PUSH(summary->tables,
             (struct stored_table){TABLE_STATISTICS, sizeof *records, count, records});
}

struct bytes process_summary_make(const struct process *process, struct stored_table totals) {
    struct summary summary = {.image = process->image};
    bytes_add_string(&summary.strings, "");
    for (size_t i = 0; i < COUNT_OF(kept_tables); i++) copy_table(&summary, &kept_tables[i]);
    VEC_PUSH(summary.tables, totals);
    add_statistics(&summary, process);
    VEC_PUSH(summary.tables,
             (struct stored_table){TABLE_STRINGS, 1, summary.strings.count, summary.strings.items});
    struct bytes packed = tables_pack(summary.tables.items, summary.tables.count);
    VEC_EACH(table, summary.tables) free((void *)table->records);
    VEC_FREE(summary.tables);
    idmap_free(&summary.string_ids);
    return packed;
}
