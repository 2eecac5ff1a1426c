#include "model/load/accumulator.h"

#include "base/text.h"
#include "format/leaks.h"

struct accumulator *accumulator_new(struct names *names) {
    struct accumulator *accumulator = xcalloc(1, sizeof *accumulator);
    accumulator->loader = (struct loader){.profile = profile_new(""), .names = names};
    VEC_PUSH(accumulator->process_groups, (struct accumulator_process_group){0});
    return accumulator;
}

void accumulator_free(struct accumulator *accumulator) {
    VEC_EACH(process_group, accumulator->process_groups) {
        for (size_t i = 0; i < process_group->metric_count; i++)
            spreads_free(&process_group->spreads[i]);
        free(process_group->spreads);
    }
    figures_free(&accumulator->sites);
    VEC_FREE(accumulator->process_groups);
    VEC_FREE(accumulator->members);
    VEC_FREE(accumulator->problems);
    VEC_FREE(accumulator->losses);
    VEC_FREE(accumulator->summaries);
    struct idmap *maps[] = {&accumulator->group_ids, &accumulator->owners, &accumulator->loss_ids};
    for (size_t i = 0; i < COUNT_OF(maps); i++) idmap_free(maps[i]);
    spread_rows_free(&accumulator->rows);
    profile_free(accumulator->loader.profile);
    loader_free(&accumulator->loader);
    free(accumulator);
}

static uint32_t keep_string(struct accumulator *accumulator, const char *text) {
    return intern(&accumulator->loader.profile->strings, text ? text : "");
}

void accumulator_add_problem(struct accumulator *accumulator, const char *text, bool is_loss) {
    VEC_PUSH(accumulator->problems,
             (struct merged_problem_record){keep_string(accumulator, text), is_loss});
}

static uint32_t find_process_group(struct accumulator *accumulator, const char *key,
                                   uint32_t metric_count) {
    struct accumulator_process_group process_group = {keep_string(accumulator, key), metric_count,
                                                      NULL};
    uint32_t id = idmap_add(&accumulator->group_ids, idmap_pair(process_group.key, metric_count),
                            accumulator->process_groups.count);
    if (id < accumulator->process_groups.count) return id;
    process_group.spreads = xcalloc(metric_count, sizeof *process_group.spreads);
    return VEC_PUSH(accumulator->process_groups, process_group);
}

static void add_loss(struct accumulator *accumulator, struct group_loss_record loss) {
    uint32_t owner = idmap_add(&accumulator->owners, idmap_pair(loss.process_group, loss.owner),
                               accumulator->owners.count);
    uint64_t key = idmap_pair(owner << 1 | (loss.is_indirect != 0), loss.path);
    uint32_t id = idmap_add(&accumulator->loss_ids, key, accumulator->losses.count);
    if (id == accumulator->losses.count) {
        VEC_PUSH(accumulator->losses, loss);
        return;
    }
    accumulator->losses.items[id].count += loss.count;
    accumulator->losses.items[id].bytes += loss.bytes;
}

static void add_losses(struct accumulator *accumulator, uint32_t process_group,
                       const struct process *process) {
    size_t count;
    const struct loss_record *loss = IMAGE_RECORDS(process->image, TABLE_LOSSES, &count);
    for (; count--; loss++)
        if (loss->count)
            add_loss(accumulator,
                     (struct group_loss_record){process_group, process_path(process, loss->node),
                                                process_path(process, loss->owner),
                                                loss->is_indirect != 0, loss->count, loss->bytes});
}

static void add_member(struct accumulator *accumulator, uint32_t process_group,
                       const struct process *process) {
    struct bytes summary =
        process_summary_make(process, figures_add_process(&accumulator->sites, process_group,
                                                          accumulator->loader.profile));
    struct member_record member = {
        .identity = process->identity,
        .summary_offset = bytes_add(&accumulator->summaries, summary.items, summary.count),
        .summary_size = summary.count,
        .process_group = process_group,
        .file = keep_string(accumulator, process->file),
        .damage = keep_string(accumulator, process->damage),
        .was_running = process->running};
    VEC_PUSH(accumulator->members, member);
    VEC_FREE(summary);
}

static void add_process(struct accumulator *accumulator, const struct process *process) {
    const struct profile *profile = accumulator->loader.profile;
    char *key = process_group_key(profile, process);
    uint32_t process_group = find_process_group(accumulator, key, process->declarations.count);
    free(key);
    spread_rows_read(&accumulator->rows, &(struct spread_source){profile, process, NULL, false});
    for (size_t i = 0; i < process->declarations.count; i++) {
        const struct metric *metric =
            &profile->metrics.items[process->declarations.items[i].metric];
        if (!metric->hidden && !(process_marks(process, metric) & METRIC_UNKNOWN))
            spreads_add(&accumulator->process_groups.items[process_group].spreads[i], metric,
                        &accumulator->rows);
    }
    add_losses(accumulator, process_group, process);
    add_member(accumulator, process_group, process);
}

void accumulator_add_image(struct accumulator *accumulator, struct image *image, const char *path) {
    struct loader *loader = &accumulator->loader;
    if (image_is_merged(image)) {
        struct merged merged;
        struct error err;
        if (merged_read(&merged, image, path, &err))
            accumulator_add_merged(accumulator, &merged);
        else
            accumulator_add_problem(accumulator, err.text, true);
        merged_free(&merged);
        return;
    }
    profile_add_image(loader->profile, image, text_basename(path));
    loader_add_process(loader, loader->profile->processes.items);
    loader_compile_formulas(loader);
    add_process(accumulator, loader->profile->processes.items);
    loader_forget_processes(loader);
}

static void add_merged_figures(struct accumulator *accumulator, const struct merged *merged,
                               const uint32_t *process_groups, const uint32_t *paths) {
    VEC_EACH(site, merged->sites) {
        struct figures_record record = *site;
        record.process_group = process_groups[site->process_group];
        record.place = paths[site->place];
        figures_add_record(&accumulator->sites, &record);
    }
    VEC_EACH(record, merged->spreads) {
        struct spread_record spread = *record;
        spread.path = paths[record->path];
        spreads_join(&accumulator->process_groups.items[process_groups[record->process_group]]
                          .spreads[record->metric],
                     &spread);
    }
    VEC_EACH(loss, merged->losses)
        add_loss(accumulator, (struct group_loss_record){
                                  process_groups[loss->process_group], paths[loss->path],
                                  paths[loss->owner], loss->is_indirect, loss->count, loss->bytes});
}

void accumulator_add_merged(struct accumulator *accumulator, const struct merged *merged) {
    uint32_t *paths = merged_graft(merged, &accumulator->loader);
    uint32_t *process_groups = xcalloc(merged->process_groups.count, sizeof *process_groups);
    for (size_t id = 1; id < merged->process_groups.count; id++)
        process_groups[id] = find_process_group(
            accumulator, merged_string(merged, merged->process_groups.items[id].key),
            merged->process_groups.items[id].metric_count);
    add_merged_figures(accumulator, merged, process_groups, paths);
    size_t offset =
        bytes_add(&accumulator->summaries, merged->summaries.items, merged->summaries.count);
    VEC_EACH(record, merged->members) {
        struct member_record member = *record;
        member.summary_offset += offset;
        member.process_group = process_groups[record->process_group];
        member.file = keep_string(accumulator, merged_string(merged, record->file));
        member.damage = keep_string(accumulator, merged_string(merged, record->damage));
        VEC_PUSH(accumulator->members, member);
    }
    VEC_EACH(problem, merged->problems)
        accumulator_add_problem(accumulator, merged_string(merged, problem->text),
                                problem->is_loss);
    free(process_groups);
    free(paths);
}
