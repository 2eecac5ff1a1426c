/* process_summary.c: what is kept of one process once its call paths are added to its process
 * group's. The rows of format/tables.h decide which tables that is. */
#include "model/load/steps.h"
#include "store/jit.h"
#include "store/schema.h"

enum { MAX_RESIDENT_POINTS = 64, MAX_ARGUMENT_BYTES = 1 << 16 };

struct summary {
    struct loader *loader;
    const struct process *process;
    struct bytes strings;
    struct idmap string_ids, node_ids; /* from the image's ids to the summary's */
    struct image *image;
};

/* A string is copied into the summary. A node's call path stays outside it, because each merge
 * renumbers the paths, but copies the summaries as they are. */
static uint32_t keep_id(void *context, uint32_t table, uint32_t id) {
    struct summary *summary = context;
    const struct process *process = summary->process;
    if (!id || (table != TABLE_STRINGS && table != TABLE_NODES)) return id;
    struct idmap *ids = table == TABLE_STRINGS ? &summary->string_ids : &summary->node_ids;
    uint32_t kept = idmap_find(ids, id);
    if (kept != IDMAP_NONE) return kept;
    if (table == TABLE_STRINGS)
        return idmap_add(ids, id,
                         bytes_add_string(&summary->strings, image_string(process->image, id)));
    struct member_node_record node = {process->identity, ids->count + 1, process_path(process, id)};
    VEC_PUSH(summary->loader->merged.member_nodes, node);
    return idmap_add(ids, id, node.node);
}

/* The arguments are a run of strings, which a row cannot describe. */
static void keep_arguments(struct summary *summary, struct process_record *process) {
    uint32_t id = process->arguments;
    size_t start = summary->strings.count;
    uint32_t copied = 0;
    for (; id && copied < process->argument_count &&
           summary->strings.count - start < MAX_ARGUMENT_BYTES;
         copied++) {
        const char *word = image_string(summary->process->image, id);
        bytes_add(&summary->strings, word, strlen(word) + 1);
        id += strlen(word) + 1;
    }
    process->arguments = copied ? start : 0;
    process->argument_count = copied;
}

static size_t keep_executable(struct module_record *modules, size_t count) {
    for (size_t i = 1; i < count; i++) {
        if (!(modules[i].flags & MODULE_EXECUTABLE)) continue;
        modules[1] = modules[i];
        return 2;
    }
    return 0;
}

static size_t thin_resident(struct resident_record *points, size_t count) {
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

/* Applies MERGE_SHORTEN to a copy of a table, in place. Returns how many records are left. */
static size_t shorten(struct image *image, uint32_t type, void *records, size_t count) {
    switch (type) {
    case TABLE_PROCESS: return 1;
    case TABLE_MODULES: return keep_executable(records, count);
    case TABLE_RESIDENT: return thin_resident(records, count);
    case TABLE_THREADS:
        for (size_t i = 0; i < count; i++) ((struct thread_record *)records)[i].creator = 0;
        return count;
    case TABLE_JIT_NAMES:
        /* The names are in the call paths. All that is left to say is whether one is doubtful. */
        *(struct jit_name_record *)records = (struct jit_name_record){.was_reused = true};
        return jit_has_reused_addresses(image);
    default: return count;
    }
}

static void keep_table(struct summary *summary, uint32_t type) {
    const struct table_row *row = table_row(type);
    bool is_for_file = summary->loader->purpose == LOAD_FOR_MERGE;
    bool is_kept = row->rule == MERGE_KEEP || row->rule == MERGE_SHORTEN ||
                   (!is_for_file && (row->rule == MERGE_SUM || row->rule == MERGE_DROP));
    struct image *image = summary->process->image;
    size_t count = 0;
    const void *original = is_kept ? image_table(image, type, row->record_size, &count) : NULL;
    if (!count) return;
    void *records = xmemdup(original, count * row->record_size, count * row->record_size);
    if (type == TABLE_PROCESS) keep_arguments(summary, records);
    for (size_t i = 0; type == TABLE_METRICS && i < count; i++) {
        uint32_t *flags = &((struct metric_record *)records)[i].flags;
        *flags = lifetimes_settled_flags(summary->process, *flags);
    }
    if (is_for_file && row->rule == MERGE_SHORTEN) count = shorten(image, type, records, count);
    table_translate_ids(type, records, count, keep_id, summary);
    image_take_table(summary->image, type, row->record_size, count, records);
}

static void add_statistics(struct summary *summary, const struct process *process) {
    struct statistic_record *records = xcalloc(STAT_COUNT, sizeof *records);
    size_t count = 0;
    for (size_t i = 0; i < STAT_COUNT; i++)
        if (process->stats[i])
            records[count++] = (struct statistic_record){
                process->stats[i], bytes_add_string(&summary->strings, statistics[i].key), 0};
    image_take_table(summary->image, TABLE_STATISTICS, sizeof *records, count, records);
}

struct image *process_summary_make(struct loader *loader, const struct process *process,
                                   struct stored_table totals) {
    static const uint32_t types[] = {PROFILE_TABLES(TABLE_AS_TYPE)};
    struct summary summary = {.loader = loader, .process = process, .image = image_new()};
    bytes_add_string(&summary.strings, "");
    for (size_t i = 0; i < COUNT_OF(types); i++) keep_table(&summary, types[i]);
    image_take_table(summary.image, totals.type, totals.record_size, totals.count, totals.records);
    add_statistics(&summary, process);
    image_take_table(summary.image, TABLE_STRINGS, 1, summary.strings.count, summary.strings.items);
    idmap_free(&summary.string_ids);
    idmap_free(&summary.node_ids);
    return summary.image;
}
