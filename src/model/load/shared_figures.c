#include "model/process_groups.h"

#include "format/leaks.h"
#include "model/load/merged.h"

bool merged_file_open(struct profile *profile, struct image *image, struct error *err) {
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
    const struct figures_record *totals = IMAGE_RECORDS(process->image, TABLE_TOTALS, &count);
    for (size_t i = 0; i < count; i++)
        if (process_metric_group(profile, process, totals[i].group))
            add_figures(&profile->groups.items[process->first_group + totals[i].group],
                        (struct site){path, process_thread(process, totals[i].place), 0},
                        &totals[i]);
}

static void add_shared_groups(struct profile *profile, struct process_group *process_group,
                              uint32_t member) {
    const struct process *process = &profile->processes.items[member];
    process_group->first_member = member;
    process_group->first_group = profile->groups.count;
    for (uint32_t id = 0; id < process->group_count; id++) {
        const struct group *own = &profile->groups.items[process->first_group + id];
        struct group group = {.process = member,
                              .is_shared = true,
                              .record = {.tag_kind = own->record.tag_kind},
                              .column_count = own->column_count};
        for (size_t c = 0; c < own->column_count; c++)
            group.columns[c].metric = own->columns[c].metric;
        VEC_PUSH(profile->groups, group);
    }
}

/* A process of which a metric was refused has other columns than were stored: it is damaged. */
static void restore_members(struct loader *loader, const struct merged *merged) {
    struct profile *profile = loader->profile;
    uint32_t stand_in = loader_synthetic_path(loader, FRAME_NAME_MERGED);
    for (uint32_t i = 0; i < profile->processes.count; i++) {
        struct process *process = &profile->processes.items[i];
        struct process_group *process_group =
            &profile->process_groups.items[process->process_group];
        if (!process->process_group) continue;
        if (process->declarations.count !=
            merged->process_groups.items[process->process_group].metric_count) {
            process_damaged(process, "its metrics differ from those that were merged");
            continue;
        }
        restore_totals(profile, process, stand_in);
        if (!process_group->members++) add_shared_groups(profile, process_group, i);
    }
}

/* NULL for a process group with no sound member. */
static struct process *first_member(const struct profile *profile, uint32_t id) {
    const struct process_group *process_group = &profile->process_groups.items[id];
    return process_group->members ? &profile->processes.items[process_group->first_member] : NULL;
}

static void restore_paths(struct profile *profile, const struct merged *merged,
                          const uint32_t *paths) {
    VEC_EACH(record, merged->sites) {
        const struct process *member = first_member(profile, record->process_group);
        if (!member || record->group >= member->group_count) continue;
        uint32_t group =
            profile->process_groups.items[record->process_group].first_group + record->group;
        add_figures(&profile->groups.items[group],
                    (struct site){paths[record->place], member->first_thread, 0}, record);
    }
    VEC_EACH(record, merged->spreads) {
        const struct process *member = first_member(profile, record->process_group);
        if (!member) continue;
        struct spread_record spread = *record;
        spread.metric = member->declarations.items[record->metric].metric;
        spread.path = paths[record->path];
        VEC_PUSH(profile->process_groups.items[record->process_group].spreads, spread);
    }
}

/* A process group's losses become its first member's, with two nodes for each. Returns the next
 * process group's. */
static size_t restore_losses(struct profile *profile, const struct merged *merged, size_t first,
                             const uint32_t *paths) {
    const struct group_loss_record *records = merged->losses.items + first;
    size_t count = 1;
    while (first + count < merged->losses.count &&
           records[count].process_group == records->process_group)
        count++;
    struct process *member = first_member(profile, records->process_group);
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

void process_groups_fill(struct loader *loader, const struct merged *merged,
                         const uint32_t *paths) {
    struct profile *profile = loader->profile;
    while (profile->process_groups.count < merged->process_groups.count)
        VEC_PUSH(profile->process_groups, (struct process_group){0});
    restore_members(loader, merged);
    restore_paths(profile, merged, paths);
    for (size_t next = 0; next < merged->losses.count;)
        next = restore_losses(profile, merged, next, paths);
}

void merged_file_restore(struct loader *loader) {
    struct profile *profile = loader->profile;
    struct merged *merged = profile->merged;
    uint32_t *paths = merged_graft(merged, loader);
    process_groups_fill(loader, merged, paths);
    free(paths);
    merged_free(merged);
    free(merged);
    profile->merged = NULL;
}

bool *process_groups_whole(const struct selection *selection) {
    const struct profile *profile = selection->profile;
    bool *whole = xcalloc(profile->process_groups.count + 1, sizeof *whole);
    for (size_t id = 1; id < profile->process_groups.count; id++) whole[id] = true;
    for (size_t i = 0; profile->process_groups.count && i < profile->threads.count; i++) {
        uint32_t process = profile->threads.items[i].process;
        if (!selection->threads[i] || !selection->processes[process])
            whole[profile->processes.items[process].process_group] = false;
    }
    return whole;
}

bool process_groups_are_split(const struct selection *selection) {
    const struct profile *profile = selection->profile;
    bool *whole = process_groups_whole(selection);
    bool split = false;
    for (size_t i = 0; i < profile->processes.count; i++) {
        uint32_t process_group = profile->processes.items[i].process_group;
        split |= process_group && selection->processes[i] && !whole[process_group];
    }
    free(whole);
    return split;
}
