/* site_sums.c: a process's sites, added up twice: by call path into its process group, and by
 * thread into its own totals. */
#include "model/load/steps.h"

enum { LOOK_AHEAD = 16 };

typedef VEC(struct figures_record) figures_list;

static struct figures_record blank_for(const struct profile *profile, const struct group *group) {
    struct figures_record blank = {.group = (uint32_t)(group - profile->groups.items)};
    for (size_t c = 0; c < group->column_count; c++)
        if (profile->metrics.items[group->columns[c].metric].combine != COMBINE_SUM)
            blank.maxima |= 1U << c;
    return blank;
}

static uint16_t tag_of(const struct group *group, const struct site *site) {
    if (group->record.tag_kind != TAG_SIZE_CLASS) return 0;
    return site->tag < SIZE_CLASSES ? site->tag : SIZE_CLASSES - 1;
}

static inline void join_word(struct figures_record *total, size_t column, uint64_t word) {
    if (!(total->maxima >> column & 1))
        total->words[column] += word;
    else if (word > total->words[column])
        total->words[column] = word;
}

static uint32_t find_metric_group(struct loader *loader, const struct figures_record *key) {
    return idmap_add(&loader->sums.metric_groups, idmap_pair(key->process_group, key->group),
                     loader->sums.metric_groups.count);
}

static uint64_t site_key(uint32_t metric_group, uint32_t path, uint16_t tag) {
    return idmap_pair(metric_group * SIZE_CLASSES + tag, path);
}

static inline uint32_t find_site(struct loader *loader, uint32_t metric_group,
                                 const struct figures_record *blank, uint32_t path, uint16_t tag) {
    uint32_t id = idmap_add(&loader->sums.sites, site_key(metric_group, path, tag),
                            loader->merged.sites.count);
    if (id == loader->merged.sites.count)
        VEC_PUSH(loader->merged.sites,
                 (struct figures_record){
                     blank->process_group, blank->group, path, tag, blank->maxima, {0}});
    return id;
}

/* Returns the index in `totals` for each site. The caller frees that. */
static uint32_t *find_totals(figures_list *totals, const struct group *group,
                             struct figures_record blank, size_t thread_count) {
    uint32_t *ids = xcalloc(group->sites.count, sizeof *ids);
    uint32_t *known = xcalloc(thread_count * SIZE_CLASSES, sizeof *known);
    for (size_t i = 0; i < group->sites.count; i++) {
        const struct site *site = &group->sites.items[i];
        uint32_t *row = &known[(size_t)site->thread * SIZE_CLASSES + tag_of(group, site)];
        if (!*row) {
            blank.place = site->thread;
            blank.tag = tag_of(group, site);
            *row = VEC_PUSH(*totals, blank) + 1;
        }
        ids[i] = *row - 1;
    }
    free(known);
    return ids;
}

static inline void add_site(struct figures_record *restrict shared,
                            struct figures_record *restrict total, const struct group *group,
                            size_t site) {
    size_t count = group->column_count;
    if (total->maxima) {
        for (size_t c = 0; c < count; c++) {
            join_word(shared, c, group->columns[c].words[site]);
            join_word(total, c, group->columns[c].words[site]);
        }
        return;
    }
#pragma GCC unroll 8
    for (size_t c = 0; c < SITE_COLUMNS; c++) {
        if (c == count) return;
        uint64_t word = group->columns[c].words[site];
        shared->words[c] += word;
        total->words[c] += word;
    }
}

/* The sites are all found first, so that each can be fetched well before it is added to. */
static void add_group(struct loader *loader, uint32_t process_group, const struct group *group,
                      figures_list *totals) {
    const struct profile *profile = loader->profile;
    struct figures_record blank = blank_for(profile, group);
    uint32_t *rows = find_totals(totals, group, blank, profile->threads.count);
    blank.process_group = process_group;
    uint32_t metric_group = find_metric_group(loader, &blank);
    uint32_t *ids = xcalloc(group->sites.count + LOOK_AHEAD, sizeof *ids);
    for (size_t i = 0; i < group->sites.count; i++) {
        const struct site *site = &group->sites.items[i];
        if (i + LOOK_AHEAD < group->sites.count)
            idmap_prefetch(&loader->sums.sites, site_key(metric_group, site[LOOK_AHEAD].path,
                                                         tag_of(group, site + LOOK_AHEAD)));
        ids[i] = find_site(loader, metric_group, &blank, site->path, tag_of(group, site));
    }
    for (size_t i = 0; totals->items && i < group->sites.count; i++) {
        const struct figures_record *later = &loader->merged.sites.items[ids[i + LOOK_AHEAD]];
        __builtin_prefetch(later->words);
        __builtin_prefetch(&later->words[SITE_COLUMNS - 1]);
        add_site(&loader->merged.sites.items[ids[i]], &totals->items[rows[i]], group, i);
    }
    free(ids);
    free(rows);
}

struct stored_table loader_sum_sites(struct loader *loader, uint32_t process_group) {
    figures_list totals = {0};
    VEC_EACH(group, loader->profile->groups)
        if (group->column_count && group->sites.count)
            add_group(loader, process_group, group, &totals);
    return (struct stored_table){TABLE_TOTALS, sizeof *totals.items, totals.count, totals.items};
}

void loader_sum_site_record(struct loader *loader, const struct figures_record *record) {
    uint32_t id =
        find_site(loader, find_metric_group(loader, record), record, record->place, record->tag);
    for (size_t c = 0; c < SITE_COLUMNS; c++)
        join_word(&loader->merged.sites.items[id], c, record->words[c]);
}
