#include "model/merge/accumulator.h"

#include "base/text.h"
#include "format/leaks.h"

struct digest *digest_new(struct names *names) {
    struct digest *digest = xcalloc(1, sizeof *digest);
    digest->merger = (struct merger){.profile = profile_new(""), .names = names};
    VEC_PUSH(digest->pools, (struct digest_pool){0});
    return digest;
}

void digest_free(struct digest *digest) {
    VEC_EACH(pool, digest->pools) {
        for (size_t i = 0; i < pool->metric_count; i++) spreads_free(&pool->spreads[i]);
        free(pool->spreads);
    }
    figures_free(&digest->sites);
    VEC_FREE(digest->pools);
    VEC_FREE(digest->members);
    VEC_FREE(digest->problems);
    VEC_FREE(digest->losses);
    VEC_FREE(digest->abstracts);
    struct idmap *maps[] = {&digest->pool_ids, &digest->owners, &digest->loss_ids};
    for (size_t i = 0; i < COUNT_OF(maps); i++) idmap_free(maps[i]);
    spread_rows_free(&digest->rows);
    profile_free(digest->merger.profile);
    merger_free(&digest->merger);
    free(digest);
}

static uint32_t keep_string(struct digest *digest, const char *text) {
    return intern(&digest->merger.profile->strings, text ? text : "");
}

void digest_add_problem(struct digest *digest, const char *text, bool is_loss) {
    VEC_PUSH(digest->problems, (struct merged_problem_record){keep_string(digest, text), is_loss});
}

static uint32_t find_pool(struct digest *digest, const char *key, uint32_t metric_count) {
    struct digest_pool pool = {keep_string(digest, key), metric_count, NULL};
    uint32_t id =
        idmap_add(&digest->pool_ids, idmap_pair(pool.key, metric_count), digest->pools.count);
    if (id < digest->pools.count) return id;
    pool.spreads = xcalloc(metric_count, sizeof *pool.spreads);
    return VEC_PUSH(digest->pools, pool);
}

static void add_loss(struct digest *digest, struct pooled_loss_record loss) {
    uint32_t owner =
        idmap_add(&digest->owners, idmap_pair(loss.pool, loss.owner), digest->owners.count);
    uint64_t key = idmap_pair(owner << 1 | (loss.is_indirect != 0), loss.path);
    uint32_t id = idmap_add(&digest->loss_ids, key, digest->losses.count);
    if (id == digest->losses.count) {
        VEC_PUSH(digest->losses, loss);
        return;
    }
    digest->losses.items[id].count += loss.count;
    digest->losses.items[id].bytes += loss.bytes;
}

static void add_losses(struct digest *digest, uint32_t pool, const struct process *process) {
    size_t count;
    const struct loss_record *loss =
        image_table(process->image, TABLE_LOSSES, sizeof *loss, &count);
    for (; count--; loss++)
        if (loss->count)
            add_loss(digest,
                     (struct pooled_loss_record){pool, process_path(process, loss->node),
                                                 process_path(process, loss->owner),
                                                 loss->is_indirect != 0, loss->count, loss->bytes});
}

static void add_member(struct digest *digest, uint32_t pool, const struct process *process) {
    struct bytes abstract =
        abstract_make(process, figures_add_process(&digest->sites, pool, digest->merger.profile));
    struct member_record member = {
        .identity = process->identity,
        .abstract_offset = bytes_add(&digest->abstracts, abstract.items, abstract.count),
        .abstract_size = abstract.count,
        .pool = pool,
        .file = keep_string(digest, process->file),
        .damage = keep_string(digest, process->damage),
        .was_running = process->running};
    VEC_PUSH(digest->members, member);
    VEC_FREE(abstract);
}

static void add_process(struct digest *digest, const struct process *process) {
    const struct profile *profile = digest->merger.profile;
    char *key = figures_pool_key(profile, process);
    uint32_t pool = find_pool(digest, key, process->declarations.count);
    free(key);
    spread_rows_read(&digest->rows, &(struct spread_source){profile, process, NULL, false});
    for (size_t i = 0; i < process->declarations.count; i++) {
        const struct metric *metric =
            &profile->metrics.items[process->declarations.items[i].metric];
        if (!metric->hidden && !(process_marks(process, metric) & METRIC_UNKNOWN))
            spreads_add(&digest->pools.items[pool].spreads[i], metric, &digest->rows);
    }
    add_losses(digest, pool, process);
    add_member(digest, pool, process);
}

void digest_add_image(struct digest *digest, struct image *image, const char *path) {
    struct merger *merger = &digest->merger;
    if (image_is_merged(image)) {
        struct merged merged;
        struct error err;
        if (merged_read(&merged, image, path, &err))
            digest_add_merged(digest, &merged);
        else
            digest_add_problem(digest, err.text, true);
        merged_free(&merged);
        return;
    }
    profile_add_image(merger->profile, image, text_basename(path));
    merge_process(merger, merger->profile->processes.items);
    merge_formulas(merger);
    add_process(digest, merger->profile->processes.items);
    merge_forget_processes(merger);
}

static void add_merged_figures(struct digest *digest, const struct merged *merged,
                               const uint32_t *pools, const uint32_t *paths) {
    VEC_EACH(site, merged->sites) {
        struct figures_record record = *site;
        record.pool = pools[site->pool];
        record.place = paths[site->place];
        figures_add_record(&digest->sites, &record);
    }
    VEC_EACH(record, merged->spreads) {
        struct spread_record spread = *record;
        spread.path = paths[record->path];
        spreads_join(&digest->pools.items[pools[record->pool]].spreads[record->metric], &spread);
    }
    VEC_EACH(loss, merged->losses)
        add_loss(digest, (struct pooled_loss_record){pools[loss->pool], paths[loss->path],
                                                     paths[loss->owner], loss->is_indirect,
                                                     loss->count, loss->bytes});
}

void digest_add_merged(struct digest *digest, const struct merged *merged) {
    uint32_t *paths = merged_graft(merged, &digest->merger);
    uint32_t *pools = xcalloc(merged->pools.count, sizeof *pools);
    for (size_t id = 1; id < merged->pools.count; id++)
        pools[id] = find_pool(digest, merged_string(merged, merged->pools.items[id].key),
                              merged->pools.items[id].metric_count);
    add_merged_figures(digest, merged, pools, paths);
    size_t offset = bytes_add(&digest->abstracts, merged->abstracts.items, merged->abstracts.count);
    VEC_EACH(record, merged->members) {
        struct member_record member = *record;
        member.abstract_offset += offset;
        member.pool = pools[record->pool];
        member.file = keep_string(digest, merged_string(merged, record->file));
        member.damage = keep_string(digest, merged_string(merged, record->damage));
        VEC_PUSH(digest->members, member);
    }
    VEC_EACH(problem, merged->problems)
        digest_add_problem(digest, merged_string(merged, problem->text), problem->is_loss);
    free(pools);
    free(paths);
}
