#include "model/load/incremental.h"

#include "base/text.h"
#include "format/carried_rules.h"
#include "format/children.h"
#include "format/jit.h"
#include "format/leaks.h"
#include "format/log.h"
#include "format/resident.h"
#include "format/timeline.h"
#include "model/load/merged_file.h"
#include "model/merge/figures.h"
#include "model/merge/merged.h"

enum { MAX_NODE_FIELDS = 2 };

struct member {
    struct image *image; /* without the tables that were added up */
    uint32_t pool;
    VEC(uint32_t) paths; /* for the nodes that its tables now name */
    uint64_t stats[STAT_COUNT];
};

struct incremental_merge {
    struct merger merger; /* its profile has the call paths, and at most one process */
    bool gave_profile;
    struct pooled_sites sites;
    struct merged pools; /* only their records */
    struct interned pool_keys;
    VEC(struct member) members;
    struct interned files; /* with the same indices */
    struct idmap identities;
};

/* An image with a table that is in none of these lists is passed over. */
static const uint32_t summed_tables[] = {
    TABLE_COUNTERS, TABLE_MODULE_SYMBOLS, TABLE_FRAMES,     TABLE_NODES,
    TABLE_SITES,    TABLE_SITE_COUNTERS,  TABLE_FILE_PIECES};
static const uint32_t pathless_tables[] = {
    TABLE_PROCESS,   TABLE_STRINGS,       TABLE_GROUPS,       TABLE_METRICS,
    TABLE_MODULES,   TABLE_NOTES,         TABLE_SERIES,       TABLE_LOG,
    TABLE_JIT_NAMES, TABLE_JIT_TEXT,      TABLE_BREAKDOWNES,  TABLE_OUTSIDE_BREAKDOWN,
    TABLE_RESIDENT,  TABLE_MOMENTS,       TABLE_TRACK_VALUES, TABLE_USER_COUNTERS,
    TABLE_SCAN,      TABLE_CARRIED_RULES, TABLE_OLDER_FREES,  TABLE_CHILDREN};

#define AT(record, field) (offsetof(struct record, field) + 1)
static const struct node_table {
    uint32_t type, record_size;
    size_t nodes[MAX_NODE_FIELDS]; /* the offsets of node ids, each plus one */
} node_tables[] = {
    {TABLE_THREADS, sizeof(struct thread_record), {AT(thread_record, creator)}},
    {TABLE_TRACKS, sizeof(struct track_record), {AT(track_record, node)}},
    {TABLE_TIMED, sizeof(struct timed_record), {AT(timed_record, node)}},
    {TABLE_LOSSES, sizeof(struct loss_record), {AT(loss_record, node), AT(loss_record, owner)}},
};

struct incremental_merge *incremental_new(struct names *names) {
    struct incremental_merge *incremental = xcalloc(1, sizeof *incremental);
    incremental->merger =
        (struct merger){.profile = profile_new(""), .names = names, .names_later = true};
    intern(&incremental->pool_keys, "");
    VEC_PUSH(incremental->pools.pools, (struct pool_record){0});
    return incremental;
}

void incremental_free(struct incremental_merge *incremental) {
    if (!incremental) return;
    VEC_EACH(member, incremental->members) {
        image_close(member->image);
        VEC_FREE(member->paths);
    }
    VEC_FREE(incremental->members);
    if (!incremental->gave_profile) profile_free(incremental->merger.profile);
    merger_free(&incremental->merger);
    figures_free(&incremental->sites);
    merged_free(&incremental->pools);
    interned_free(&incremental->pool_keys);
    interned_free(&incremental->files);
    idmap_free(&incremental->identities);
    free(incremental);
}

static bool has_known_tables(const struct image *image) {
    uint32_t type;
    for (size_t i = 0; (type = image_table_type(image, i)); i++) {
        bool is_known = false;
        for (size_t n = 0; n < COUNT_OF(summed_tables); n++) is_known |= summed_tables[n] == type;
        for (size_t n = 0; n < COUNT_OF(pathless_tables); n++)
            is_known |= pathless_tables[n] == type;
        for (size_t n = 0; n < COUNT_OF(node_tables); n++) is_known |= node_tables[n].type == type;
        if (!is_known) return false;
    }
    return true;
}

/* An end that is not on record may yet be told by a later image, and change the figures. */
static bool can_be_pooled(const struct process *process) {
    const struct process_record *record = &process->record;
    return record->end != END_UNKNOWN && record->end_ns && record->rank < 0 && !process->running &&
           !image_damage(process->image) && has_known_tables(process->image);
}

static void renumber_nodes(struct member *member, const struct process *process,
                           const struct node_table *table) {
    size_t count;
    const void *original = image_table(member->image, table->type, table->record_size, &count);
    if (!count) return;
    size_t size = count * table->record_size;
    char *records = xmemdup(original, size, size);
    for (char *record = records; record < records + size; record += table->record_size) {
        for (size_t i = 0; i < MAX_NODE_FIELDS && table->nodes[i]; i++) {
            uint32_t *node = (uint32_t *)(record + table->nodes[i] - 1);
            *node = VEC_PUSH(member->paths, process_path(process, *node));
        }
    }
    image_drop_table(member->image, table->type);
    image_take_table(member->image, table->type, table->record_size, count, records);
}

static uint32_t find_pool(struct incremental_merge *incremental, const struct process *process) {
    char *key = figures_pool_key(incremental->merger.profile, process);
    uint32_t pool = intern(&incremental->pool_keys, key);
    free(key);
    if (pool == incremental->pools.pools.count)
        VEC_PUSH(incremental->pools.pools, (struct pool_record){0, process->declarations.count});
    return pool;
}

static void add_member(struct incremental_merge *incremental, struct process *process) {
    struct member member = {.image = process->image, .pool = find_pool(incremental, process)};
    memcpy(member.stats, process->stats, sizeof member.stats);
    VEC_PUSH(member.paths, 0);
    for (size_t i = 0; i < COUNT_OF(summed_tables); i++)
        image_drop_table(member.image, summed_tables[i]);
    for (size_t i = 0; i < COUNT_OF(node_tables); i++)
        renumber_nodes(&member, process, &node_tables[i]);
    struct stored_table totals =
        figures_add_process(&incremental->sites, member.pool, incremental->merger.profile);
    image_take_table(member.image, totals.type, totals.record_size, totals.count, totals.records);
    process->image = NULL;
    idmap_add(&incremental->identities, process->identity, VEC_PUSH(incremental->members, member));
    intern(&incremental->files, process->file);
}

void incremental_add(struct incremental_merge *incremental, struct image *image, const char *file) {
    struct merger *merger = &incremental->merger;
    profile_add_image(merger->profile, image, text_basename(file));
    struct process *process = merger->profile->processes.items;
    if (can_be_pooled(process) && intern_find(&incremental->files, process->file) == IDMAP_NONE &&
        idmap_find(&incremental->identities, process->identity) == IDMAP_NONE) {
        merge_process(merger, process);
        merge_formulas(merger);
        if (!process->damage) add_member(incremental, process);
    }
    merge_forget_processes(merger);
}

struct profile *incremental_begin_profile(struct incremental_merge *incremental,
                                          const char *location, char *const *paths, size_t count) {
    size_t present = 0;
    for (size_t i = 0; i < count; i++)
        present += intern_find(&incremental->files, text_basename(paths[i])) != IDMAP_NONE;
    if (!present || present != incremental->members.count) return NULL;
    struct profile *profile = incremental->merger.profile;
    profile->location = reconcat(profile->location, location, NULL);
    profile->is_added_early = incremental->gave_profile = true;
    return profile;
}

bool incremental_add_process(struct incremental_merge *incremental, struct profile *profile,
                             const char *path) {
    uint32_t index = intern_find(&incremental->files, text_basename(path));
    if (index == IDMAP_NONE) return false;
    struct member *member = &incremental->members.items[index];
    profile_add_image(profile, member->image, path);
    struct process *process = &profile->processes.items[profile->processes.count - 1];
    process->pool = member->pool;
    process->paths = member->paths.items;
    process->node_count = member->paths.count;
    memcpy(process->stats, member->stats, sizeof process->stats);
    *member = (struct member){0};
    return true;
}

void incremental_merge(struct incremental_merge *incremental, struct profile *profile) {
    uint32_t *named = merge_name_paths(&incremental->merger);
    VEC_EACH(process, profile->processes)
        for (size_t i = 0; i < process->node_count; i++)
            process->paths[i] = named[process->paths[i]];
    merge_all_processes(&incremental->merger);
    struct merged pooled = incremental->pools;
    pooled.sites.items = incremental->sites.list.items;
    pooled.sites.count = incremental->sites.list.count;
    pools_fill(&incremental->merger, &pooled, named);
    free(named);
}
