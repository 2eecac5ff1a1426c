#include "model/load/loader.h"

#include "base/text.h"
#include "format/carried_rules.h"
#include "format/children.h"
#include "format/jit.h"
#include "format/leaks.h"
#include "format/log.h"
#include "format/resident.h"
#include "format/timeline.h"
#include "model/load/merged.h"
#include "model/load/site_sums.h"
#include "model/process_groups.h"

enum { MAX_NODE_FIELDS = 2 };

struct member {
    struct image *image; /* without the tables that were added up */
    uint32_t process_group;
    VEC(uint32_t) paths; /* for the nodes that its tables now name */
    uint64_t stats[STAT_COUNT];
};

struct incremental_load {
    struct loader loader; /* its profile has the call paths, and at most one process */
    bool gave_profile;
    struct group_sites sites;
    struct merged process_groups; /* only their records */
    struct interned group_keys;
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
    TABLE_JIT_NAMES, TABLE_JIT_TEXT,      TABLE_BREAKDOWNS,   TABLE_OUTSIDE_BREAKDOWN,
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

struct incremental_load *incremental_new(struct names *names) {
    struct incremental_load *incremental = xcalloc(1, sizeof *incremental);
    incremental->loader =
        (struct loader){.profile = profile_new(""), .names = names, .names_later = true};
    intern(&incremental->group_keys, "");
    VEC_PUSH(incremental->process_groups.process_groups, (struct process_group_record){0});
    return incremental;
}

void incremental_free(struct incremental_load *incremental) {
    if (!incremental) return;
    VEC_EACH(member, incremental->members) {
        image_close(member->image);
        VEC_FREE(member->paths);
    }
    VEC_FREE(incremental->members);
    if (!incremental->gave_profile) profile_free(incremental->loader.profile);
    loader_free(&incremental->loader);
    figures_free(&incremental->sites);
    merged_free(&incremental->process_groups);
    interned_free(&incremental->group_keys);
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
static bool can_join_group(const struct process *process) {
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

static uint32_t find_process_group(struct incremental_load *incremental,
                                   const struct process *process) {
    char *key = process_group_key(incremental->loader.profile, process);
    uint32_t process_group = intern(&incremental->group_keys, key);
    free(key);
    if (process_group == incremental->process_groups.process_groups.count)
        VEC_PUSH(incremental->process_groups.process_groups,
                 (struct process_group_record){0, process->declarations.count});
    return process_group;
}

static void add_member(struct incremental_load *incremental, struct process *process) {
    struct member member = {.image = process->image,
                            .process_group = find_process_group(incremental, process)};
    memcpy(member.stats, process->stats, sizeof member.stats);
    VEC_PUSH(member.paths, 0);
    for (size_t i = 0; i < COUNT_OF(summed_tables); i++)
        image_drop_table(member.image, summed_tables[i]);
    for (size_t i = 0; i < COUNT_OF(node_tables); i++)
        renumber_nodes(&member, process, &node_tables[i]);
    struct stored_table totals =
        figures_add_process(&incremental->sites, member.process_group, incremental->loader.profile);
    image_take_table(member.image, totals.type, totals.record_size, totals.count, totals.records);
    process->image = NULL;
    idmap_add(&incremental->identities, process->identity, VEC_PUSH(incremental->members, member));
    intern(&incremental->files, process->file);
}

void incremental_add(struct incremental_load *incremental, struct image *image, const char *file) {
    struct loader *loader = &incremental->loader;
    profile_add_image(loader->profile, image, text_basename(file));
    struct process *process = loader->profile->processes.items;
    if (can_join_group(process) && intern_find(&incremental->files, process->file) == IDMAP_NONE &&
        idmap_find(&incremental->identities, process->identity) == IDMAP_NONE) {
        loader_add_process(loader, process);
        loader_compile_formulas(loader);
        if (!process->damage) add_member(incremental, process);
    }
    loader_forget_processes(loader);
}

struct profile *incremental_begin_profile(struct incremental_load *incremental,
                                          const char *location, char *const *paths, size_t count) {
    size_t present = 0;
    for (size_t i = 0; i < count; i++)
        present += intern_find(&incremental->files, text_basename(paths[i])) != IDMAP_NONE;
    if (!present || present != incremental->members.count) return NULL;
    struct profile *profile = incremental->loader.profile;
    profile->location = reconcat(profile->location, location, NULL);
    profile->is_added_early = incremental->gave_profile = true;
    return profile;
}

bool incremental_add_process(struct incremental_load *incremental, struct profile *profile,
                             const char *path) {
    uint32_t index = intern_find(&incremental->files, text_basename(path));
    if (index == IDMAP_NONE) return false;
    struct member *member = &incremental->members.items[index];
    profile_add_image(profile, member->image, path);
    struct process *process = &profile->processes.items[profile->processes.count - 1];
    process->process_group = member->process_group;
    process->paths = member->paths.items;
    process->node_count = member->paths.count;
    memcpy(process->stats, member->stats, sizeof process->stats);
    *member = (struct member){0};
    return true;
}

void incremental_load(struct incremental_load *incremental, struct profile *profile) {
    uint32_t *named = loader_name_paths(&incremental->loader);
    VEC_EACH(process, profile->processes)
        for (size_t i = 0; i < process->node_count; i++)
            process->paths[i] = named[process->paths[i]];
    loader_add_all_processes(&incremental->loader);
    struct merged is_shared = incremental->process_groups;
    is_shared.sites.items = incremental->sites.list.items;
    is_shared.sites.count = incremental->sites.list.count;
    process_groups_fill(&incremental->loader, &is_shared, named);
    free(named);
}
