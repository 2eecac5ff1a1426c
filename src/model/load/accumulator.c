/* accumulator.c: processes and merged files, added to the loader's process groups. The sums do not
 * depend on the order of the inputs, or on how they were divided among loaders. */
#include <inttypes.h>

#include "base/text.h"
#include "model/load/steps.h"

void accumulator_free(struct accumulator *sums) {
    VEC_EACH(spreads, sums->spreads) spreads_free(spreads);
    VEC_EACH(summary, sums->summaries) image_close(*summary);
    VEC_FREE(sums->summaries);
    VEC_FREE(sums->spreads);
    VEC_FREE(sums->first_spreads);
    struct idmap *maps[] = {&sums->process_groups, &sums->metric_groups, &sums->sites,
                            &sums->owners,         &sums->losses,        &sums->files,
                            &sums->identities,     &sums->lifetimes};
    for (size_t i = 0; i < COUNT_OF(maps); i++) idmap_free(maps[i]);
    spread_rows_free(&sums->rows);
}

static uint32_t keep_string(struct loader *loader, const char *text) {
    return bytes_add_string(&loader->merged.strings, text);
}

void loader_note_problem(struct loader *loader, const char *text, bool is_loss) {
    VEC_PUSH(loader->merged.problems,
             (struct merged_problem_record){keep_string(loader, text), is_loss});
}

/* Processes share a process group if they are peers and their figures line up, which is when this
 * text is the same. They must also carry the same suppression rules, as those are applied to the
 * group's losses. The profile has just that process. The caller frees the result. */
static char *process_group_key(const struct profile *profile, const struct process *process) {
    char *key = text_format("%s/%d%d", process->program, process->record.rank >= 0,
                            process->record.flags & PROCESS_FORKED);
    VEC_EACH(declaration, process->declarations) {
        const struct metric *metric = &profile->metrics.items[declaration->metric];
        text_append(&key, "\n%s\t%s\t%s\t%d%d%d", metric->heap, metric->name, metric->formula_text,
                    metric->kind, metric->combine,
                    !(process_marks(process, metric) & METRIC_UNKNOWN));
    }
    VEC_EACH(group, profile->groups) {
        text_append(&key, "\n%u:", group->record.tag_kind);
        for (size_t c = 0; c < group->column_count; c++)
            text_append(&key, " %u", group->columns[c].metric);
    }
    size_t count;
    const struct carried_rules_record *rules =
        IMAGE_RECORDS(process->image, TABLE_CARRIED_RULES, &count);
    for (; count--; rules++) {
        const char *text = image_string(process->image, rules->text);
        if (rules->kind == CARRIED_BUILT_IN || rules->kind == CARRIED_FILE)
            text_append(&key, "\nrules %" PRIx64, bytes_hash(HASH_START, text, strlen(text)));
    }
    return key;
}

static uint32_t find_process_group(struct loader *loader, const char *key, uint32_t metric_count) {
    struct accumulator *sums = &loader->sums;
    uint32_t next = loader->merged.process_groups.count;
    uint32_t id = idmap_add(&sums->process_groups,
                            idmap_pair(intern(&loader->profile->strings, key), metric_count), next);
    if (id < next) return id;
    VEC_PUSH(sums->first_spreads, sums->spreads.count);
    for (size_t i = 0; i < metric_count; i++) VEC_PUSH(sums->spreads, (struct spreads){0});
    struct process_group_record record = {keep_string(loader, key), metric_count};
    return VEC_PUSH(loader->merged.process_groups, record);
}

static void add_loss(struct loader *loader, struct group_loss_record loss) {
    struct accumulator *sums = &loader->sums;
    uint32_t owner =
        idmap_add(&sums->owners, idmap_pair(loss.process_group, loss.owner), sums->owners.count);
    uint64_t key = idmap_pair(owner << 1 | (loss.is_indirect != 0), loss.path);
    uint32_t id = idmap_add(&sums->losses, key, loader->merged.losses.count);
    if (id == loader->merged.losses.count) {
        VEC_PUSH(loader->merged.losses, loss);
        return;
    }
    loader->merged.losses.items[id].count += loss.count;
    loader->merged.losses.items[id].bytes += loss.bytes;
}

static void add_losses(struct loader *loader, uint32_t process_group,
                       const struct process *process) {
    size_t count;
    const struct loss_record *loss = IMAGE_RECORDS(process->image, TABLE_LOSSES, &count);
    for (; count--; loss++)
        if (loss->count)
            add_loss(loader,
                     (struct group_loss_record){process_group, process_path(process, loss->node),
                                                process_path(process, loss->owner),
                                                loss->is_indirect != 0, loss->count, loss->bytes});
}

static void add_lifetime(struct loader *loader, struct group_lifetime_record row) {
    const size_t key_size = offsetof(struct group_lifetime_record, alive);
    for (uint64_t key = bytes_hash(HASH_START, &row, key_size);; key++) {
        uint32_t id = idmap_add(&loader->sums.lifetimes, key, loader->merged.lifetimes.count);
        if (id == loader->merged.lifetimes.count) {
            VEC_PUSH(loader->merged.lifetimes, row);
            return;
        }
        struct group_lifetime_record *sum = &loader->merged.lifetimes.items[id];
        if (memcmp(sum, &row, key_size) != 0) continue;
        sum->alive += row.alive;
        sum->count += row.count;
        sum->bytes += row.bytes;
        sum->new_bytes += row.new_bytes;
        if (row.largest > sum->largest) sum->largest = row.largest;
        return;
    }
}

static void add_lifetimes(struct loader *loader, uint32_t process_group) {
    VEC_EACH(row, loader->profile->lifetimes)
        add_lifetime(loader, (struct group_lifetime_record){
                                 process_group, row->path, row->freed_at, row->grown_at,
                                 row->size_class, row->lifetime, row->by_realloc, 0, row->alive,
                                 row->count, row->bytes, row->new_bytes, row->largest});
}

static void add_spreads(struct loader *loader, uint32_t process_group,
                        const struct process *process) {
    const struct profile *profile = loader->profile;
    struct accumulator *sums = &loader->sums;
    spread_rows_read(&sums->rows, &(struct spread_source){profile, process, NULL, false});
    for (uint32_t i = 0; i < process->declarations.count; i++) {
        const struct metric *metric =
            &profile->metrics.items[process->declarations.items[i].metric];
        if (!metric->hidden && !(process_marks(process, metric) & METRIC_UNKNOWN))
            spreads_add(accumulator_spreads(sums, process_group, i), metric, &sums->rows);
    }
}

void loader_sum_process(struct loader *loader, const struct process *process) {
    char *key = process_group_key(loader->profile, process);
    uint32_t process_group = find_process_group(loader, key, process->declarations.count);
    free(key);
    struct image *summary =
        process_summary_make(loader, process, loader_sum_sites(loader, process_group));
    add_lifetimes(loader, process_group);
    struct bytes packed = {0};
    if (loader->purpose == LOAD_FOR_CLOSING) {
        VEC_PUSH(loader->sums.summaries, summary);
    } else {
        add_spreads(loader, process_group, process);
        add_losses(loader, process_group, process);
        packed = image_pack(summary);
        image_close(summary);
    }
    struct member_record member = {
        .identity = process->identity,
        .summary_offset = bytes_add(&loader->merged.summaries, packed.items, packed.count),
        .summary_size = packed.count,
        .process_group = process_group,
        .file = keep_string(loader, process->file),
        .damage = keep_string(loader, process->damage),
        .was_running = process->running};
    VEC_PUSH(loader->merged.members, member);
    VEC_FREE(packed);
}

/* `groups` and `paths` give the loader's id for each of `merged`'s. */
static void add_merged_figures(struct loader *loader, const struct merged *merged,
                               const uint32_t *groups, const uint32_t *paths) {
    VEC_EACH(record, merged->sites) {
        struct figures_record site = *record;
        site.process_group = groups[site.process_group];
        site.place = paths[site.place];
        loader_sum_site_record(loader, &site);
    }
    VEC_EACH(record, merged->spreads) {
        struct spread_record spread = *record;
        spread.path = paths[spread.path];
        spreads_join(
            accumulator_spreads(&loader->sums, groups[spread.process_group], spread.metric),
            &spread);
    }
    VEC_EACH(loss, merged->losses)
        add_loss(loader, (struct group_loss_record){groups[loss->process_group], paths[loss->path],
                                                    paths[loss->owner], loss->is_indirect,
                                                    loss->count, loss->bytes});
    VEC_EACH(record, merged->lifetimes) {
        struct group_lifetime_record row = *record;
        row.process_group = groups[row.process_group];
        row.path = paths[row.path];
        row.freed_at = paths[row.freed_at];
        row.grown_at = paths[row.grown_at];
        add_lifetime(loader, row);
    }
}

void loader_sum_merged(struct loader *loader, const struct merged *merged) {
    struct merged *own = &loader->merged;
    uint32_t *paths = loader_add_merged_paths(loader, merged);
    uint32_t *groups = xcalloc(merged->process_groups.count, sizeof *groups);
    for (size_t id = 1; id < merged->process_groups.count; id++) {
        const struct process_group_record *group = &merged->process_groups.items[id];
        groups[id] =
            find_process_group(loader, merged_string(merged, group->key), group->metric_count);
    }
    add_merged_figures(loader, merged, groups, paths);
    size_t offset = bytes_add(&own->summaries, merged->summaries.items, merged->summaries.count);
    VEC_EACH(record, merged->members) {
        struct member_record member = *record;
        member.summary_offset += offset;
        member.process_group = groups[record->process_group];
        member.file = keep_string(loader, merged_string(merged, record->file));
        member.damage = keep_string(loader, merged_string(merged, record->damage));
        VEC_PUSH(own->members, member);
    }
    VEC_EACH(node, merged->member_nodes)
        VEC_PUSH(own->member_nodes,
                 (struct member_node_record){node->identity, node->node, paths[node->path]});
    VEC_EACH(problem, merged->problems)
        loader_note_problem(loader, merged_string(merged, problem->text), problem->is_loss);
    free(groups);
    free(paths);
}
