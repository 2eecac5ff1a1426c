#include "model/load/merged_file.h"

#include "format/leaks.h"
#include "model/merge/merged.h"

bool pools_open(struct profile *profile, struct image *image, struct error *err) {
    struct merged *merged = xcalloc(1, sizeof *merged);
    bool sound = merged_read(merged, image, profile->location, err);
    for (size_t i = 0; sound && i < merged->members.count; i++)
        sound = merged_add_member(merged, &merged->members.items[i], profile) ||
                merged_refuse(profile->location, err);
    if (!sound) {
        merged_free(merged);
        free(merged);
        return false;
    }
    VEC_EACH(problem, merged->problems) {
        VEC_PUSH(profile->problems, xstrdup(merged_string(merged, problem->text)));
        profile->lost_images += problem->is_loss != 0;
    }
    profile->merged = merged;
    return true;
}

/* `site` is what the record's place stands for. The group's columns grow with its sites. */
static void add_figures(struct group *group, struct site site,
                        const struct figures_record *record) {
    size_t room = group->sites.capacity;
    site.tag = record->tag;
    size_t index = VEC_PUSH(group->sites, site);
    for (size_t c = 0; c < group->column_count; c++) {
        uint64_t **words = &group->columns[c].words;
        if (group->sites.capacity != room)
            *words = xrealloc(*words, group->sites.capacity * sizeof **words);
        (*words)[index] = record->words[c];
    }
}

static void restore_totals(struct profile *profile, const struct process *process, uint32_t path) {
    size_t count;
    const struct figures_record *totals =
        image_table(process->image, TABLE_TOTALS, sizeof *totals, &count);
    for (size_t i = 0; i < count; i++)
        if (process_group(profile, process, totals[i].group))
            add_figures(&profile->groups.items[process->first_group + totals[i].group],
                        (struct site){path, process_thread(process, totals[i].place), 0},
                        &totals[i]);
}

static void add_pooled_groups(struct profile *profile, struct pool *pool, uint32_t member) {
    const struct process *process = &profile->processes.items[member];
    pool->first_member = member;
    pool->first_group = profile->groups.count;
    for (uint32_t id = 0; id < process->group_count; id++) {
        const struct group *own = &profile->groups.items[process->first_group + id];
        struct group group = {.process = member,
                              .pooled = true,
                              .record = {.tag_kind = own->record.tag_kind},
                              .column_count = own->column_count};
        for (size_t c = 0; c < own->column_count; c++)
            group.columns[c].metric = own->columns[c].metric;
        VEC_PUSH(profile->groups, group);
    }
}

/* A process of which a metric was refused has other columns than were stored: it is damaged. */
static void restore_members(struct merger *merger, const struct merged *merged) {
    struct profile *profile = merger->profile;
    uint32_t stand_in = merge_synthetic_path(merger, FRAME_NAME_MERGED);
    for (uint32_t i = 0; i < profile->processes.count; i++) {
        struct process *process = &profile->processes.items[i];
        struct pool *pool = &profile->pools.items[process->pool];
        if (!process->pool) continue;
        if (process->declarations.count != merged->pools.items[process->pool].metric_count) {
            process_damaged(process, "its metrics differ from those that were merged");
            continue;
        }
        restore_totals(profile, process, stand_in);
        if (!pool->members++) add_pooled_groups(profile, pool, i);
    }
}

/* NULL for a pool with no sound member. */
static struct process *first_member(const struct profile *profile, uint32_t id) {
    const struct pool *pool = &profile->pools.items[id];
    return pool->members ? &profile->processes.items[pool->first_member] : NULL;
}

static void restore_paths(struct profile *profile, const struct merged *merged,
                          const uint32_t *paths) {
    VEC_EACH(record, merged->sites) {
        const struct process *member = first_member(profile, record->pool);
        if (!member || record->group >= member->group_count) continue;
        uint32_t group = profile->pools.items[record->pool].first_group + record->group;
        add_figures(&profile->groups.items[group],
                    (struct site){paths[record->place], member->first_thread, 0}, record);
    }
    VEC_EACH(record, merged->spreads) {
        const struct process *member = first_member(profile, record->pool);
        if (!member) continue;
        struct spread_record spread = *record;
        spread.metric = member->declarations.items[record->metric].metric;
        spread.path = paths[record->path];
        VEC_PUSH(profile->pools.items[record->pool].spreads, spread);
    }
}

/* A pool's losses become its first member's, with two nodes for each. Returns the next pool's. */
static size_t restore_losses(struct profile *profile, const struct merged *merged, size_t first,
                             const uint32_t *paths) {
    const struct pooled_loss_record *records = merged->losses.items + first;
    size_t count = 1;
    while (first + count < merged->losses.count && records[count].pool == records->pool) count++;
    struct process *member = first_member(profile, records->pool);
    if (!member) return first + count;
    struct loss_record *losses = xcalloc(count + 1, sizeof *losses);
    member->node_count = 2 * count + 1;
    member->paths = xrealloc(member->paths, member->node_count * sizeof *member->paths);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t node = 2 * i + 1;
        member->paths[node] = paths[records[i].path];
        member->paths[node + 1] = paths[records[i].owner];
        losses[i + 1] = (struct loss_record){.count = records[i].count,
                                             .bytes = records[i].bytes,
                                             .node = node,
                                             .owner = node + (records[i].owner != records[i].path),
                                             .is_indirect = records[i].is_indirect};
    }
    image_take_table(member->image, TABLE_LOSSES, sizeof *losses, count + 1, losses);
    return first + count;
}

void pools_fill(struct merger *merger, const struct merged *merged, const uint32_t *paths) {
    struct profile *profile = merger->profile;
    while (profile->pools.count < merged->pools.count) VEC_PUSH(profile->pools, (struct pool){0});
    restore_members(merger, merged);
    restore_paths(profile, merged, paths);
    for (size_t next = 0; next < merged->losses.count;)
        next = restore_losses(profile, merged, next, paths);
}

void pools_restore(struct merger *merger) {
    struct profile *profile = merger->profile;
    struct merged *merged = profile->merged;
    uint32_t *paths = merged_graft(merged, merger);
    pools_fill(merger, merged, paths);
    free(paths);
    merged_free(merged);
    free(merged);
    profile->merged = NULL;
}

bool *pools_whole(const struct selection *selection) {
    const struct profile *profile = selection->profile;
    bool *whole = xcalloc(profile->pools.count + 1, sizeof *whole);
    for (size_t id = 1; id < profile->pools.count; id++) whole[id] = true;
    for (size_t i = 0; profile->pools.count && i < profile->threads.count; i++) {
        uint32_t process = profile->threads.items[i].process;
        if (!selection->threads[i] || !selection->processes[process])
            whole[profile->processes.items[process].pool] = false;
    }
    return whole;
}

bool pools_are_split(const struct selection *selection) {
    const struct profile *profile = selection->profile;
    bool *whole = pools_whole(selection);
    bool split = false;
    for (size_t i = 0; i < profile->processes.count; i++) {
        uint32_t pool = profile->processes.items[i].pool;
        split |= pool && selection->processes[i] && !whole[pool];
    }
    free(whole);
    return split;
}
