/* shared_figures.c: the merged tables become the figures of a profile's process groups. */
#include "model/load/steps.h"
#include "model/process_groups.h"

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

static void restore_lifetimes(struct profile *profile, const struct merged *merged,
                              const uint32_t *paths) {
    VEC_EACH(row, merged->lifetimes) {
        const struct process *member = first_member(profile, row->process_group);
        if (member && (int64_t)row->count > 0)
            VEC_PUSH(profile->lifetimes,
                     (struct lifetime){paths[row->path], member->first_thread, paths[row->freed_at],
                                       paths[row->grown_at], row->size_class, row->lifetime,
                                       row->by_realloc != 0, row->alive, (int64_t)row->count,
                                       (int64_t)row->bytes, (int64_t)row->new_bytes, row->largest});
    }
}

/* Gives a member one more node, whose call path is `path`. */
static uint32_t add_node(struct process *member, uint32_t path) {
    size_t count = member->node_count++;
    if (!(count & (count - 1)))
        member->paths = xrealloc(member->paths, 2 * count * sizeof *member->paths);
    member->paths[count] = path;
    return count;
}

/* A member has no call tree of its own, but only the nodes that its kept tables name. */
static void restore_nodes(struct profile *profile, const struct merged *merged,
                          const uint32_t *paths) {
    struct idmap members = {0};
    VEC_EACH(process, profile->processes) {
        if (!process->process_group) continue;
        idmap_add(&members, process->identity, process - profile->processes.items);
        free(process->paths);
        process->paths = xcalloc(1, sizeof *process->paths);
        process->node_count = 1;
    }
    VEC_EACH(record, merged->member_nodes) {
        uint32_t index = idmap_find(&members, record->identity);
        if (index != IDMAP_NONE && record->node == profile->processes.items[index].node_count)
            add_node(&profile->processes.items[index], paths[record->path]);
    }
    idmap_free(&members);
    VEC_EACH(thread, profile->threads)
        thread->creator =
            process_path(&profile->processes.items[thread->process], thread->record.creator);
}

/* A process group's losses become its first member's. Returns where the next group's begin. */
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
    for (uint32_t i = 0; i < count; i++) {
        const struct group_loss_record *loss = &records[i];
        uint32_t node = add_node(member, paths[loss->path]);
        losses[i + 1] = (struct loss_record){
            .count = loss->count,
            .bytes = loss->bytes,
            .node = node,
            .owner = loss->owner == loss->path ? node : add_node(member, paths[loss->owner]),
            .is_indirect = loss->is_indirect};
    }
    image_take_table(member->image, TABLE_LOSSES, sizeof *losses, count + 1, losses);
    return first + count;
}

void loader_add_shared_figures(struct loader *loader, const uint32_t *paths) {
    struct profile *profile = loader->profile;
    const struct merged *merged = &loader->merged;
    while (profile->process_groups.count < merged->process_groups.count)
        VEC_PUSH(profile->process_groups, (struct process_group){0});
    restore_members(loader, merged);
    restore_paths(profile, merged, paths);
    restore_lifetimes(profile, merged, paths);
    restore_nodes(profile, merged, paths);
    for (size_t next = 0; next < merged->losses.count;)
        next = restore_losses(profile, merged, next, paths);
}
