/* figures.c: an image's metrics, and its site counters added up for each site. */
#include <time.h>
#include <unistd.h>

#include "format/records/timeline.h"
#include "model/load/steps.h"

enum { MAX_METRICS = 4096, MAX_FORMULA_NESTING = 16 };

/* The metric behind each column of a metric group. */
struct column_metrics {
    const struct metric_record *records[SITE_COLUMNS];
};

static uint64_t metric_key(const char *heap, const char *name, struct interned *strings) {
    uint32_t heap_id = intern(strings, heap);
    return idmap_pair(heap_id, intern(strings, name));
}

static bool is_readable(const struct metric_record *record) {
    if (record->kind == METRIC_FORMULA) return true;
    if (record->column >= SITE_COLUMNS || record->combine > COMBINE_MIN) return false;
    if (record->kind == METRIC_STORED) return record->stamp_column < SITE_COLUMNS;
    return record->kind == METRIC_AT_PEAK && record->stamp_column < SITE_COLUMNS &&
           record->plus_column < SITE_COLUMNS && record->minus_column < SITE_COLUMNS;
}

static const struct metric *add_metric(struct loader *loader, const struct process *process,
                                       const struct metric_record *record,
                                       const struct group_record *group) {
    struct profile *profile = loader->profile;
    const char *name = loader_string(loader, process, record->name);
    const char *heap = loader_string(loader, process, group->heap);
    uint64_t key = metric_key(heap, name, &profile->strings);
    uint32_t id = idmap_find(&loader->metrics, key);
    if (id != IDMAP_NONE) return &profile->metrics.items[id];
    if (!*name || profile->metrics.count == MAX_METRICS) return NULL;
    struct metric metric = {
        .id = idmap_add(&loader->metrics, key, profile->metrics.count),
        .name = name,
        .description = loader_string(loader, process, record->description),
        .event = loader_string(loader, process, group->event),
        .heap = heap,
        .formula_text = loader_string(loader, process, record->formula),
        .kind = record->kind,
        .unit = record->unit <= UNIT_NANOSECONDS ? record->unit : UNIT_COUNT,
        .combine = record->kind == METRIC_STORED ? record->combine : COMBINE_SUM,
        .period = record->period,
        .hidden = record->flags & METRIC_HIDDEN,
        .sized = group->tag_kind == TAG_SIZE_CLASS,
    };
    if (metric.kind != METRIC_FORMULA) metric.formula = (struct formula){{{'m', metric.id}}, 1};
    VEC_PUSH(profile->metrics, metric);
    return &profile->metrics.items[metric.id];
}

static bool declare(struct loader *loader, struct process *process,
                    const struct metric_record *record, struct column_metrics *metrics) {
    if (!is_readable(record) || process->declarations.count == MAX_METRICS) return false;
    bool stored = record->kind != METRIC_FORMULA;
    if (record->group >= process->group_count) return false;
    struct group *group = &loader->profile->groups.items[process->first_group + record->group];
    if (stored && (!group->record.event || group->column_count == SITE_COLUMNS)) return false;
    const struct metric *metric = add_metric(loader, process, record, &group->record);
    if (!metric || metric->kind != record->kind ||
        (metric->kind == METRIC_STORED && metric->combine != record->combine))
        return false;
    VEC_PUSH(process->declarations, (struct declaration){metric->id, record->flags});
    if (stored) {
        metrics[record->group].records[group->column_count] = record;
        group->columns[group->column_count++].metric = metric->id;
    }
    return true;
}

static void add_groups(struct profile *profile, struct process *process) {
    size_t count;
    const struct group_record *records = IMAGE_RECORDS(process->image, TABLE_GROUPS, &count);
    process->first_group = profile->groups.count;
    process->group_count = count;
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(profile->groups, (struct group){.process = process - profile->processes.items,
                                                 .record = records[i]});
}

static uint32_t path_of_site(struct loader *loader, struct process *process, uint32_t node) {
    uint32_t path = node < process->node_count || !node ? process->paths[node] : IDMAP_NONE;
    if (path != IDMAP_NONE) return path ? path : loader_synthetic_path(loader, FRAME_NAME_EMPTY);
    process_damaged(process, "some of its call paths are broken");
    return loader_synthetic_path(loader, FRAME_NAME_DAMAGED);
}

static bool counts_allocations(const struct profile *profile, const struct group *group) {
    for (size_t c = 0; !group->record.heap && c < group->column_count; c++)
        if (strcmp(profile->metrics.items[group->columns[c].metric].name, "alloc_count") == 0)
            return true;
    return false;
}

static struct image_sites add_sites(struct loader *loader, struct process *process,
                                    const struct stack_shape *shapes) {
    struct image_sites sites;
    sites.blocks = IMAGE_RECORDS(process->image, TABLE_SITES, &sites.block_count);
    sites.places = xcalloc(sites.block_count * SITES_PER_BLOCK, sizeof *sites.places);
    struct group *groups = loader->profile->groups.items;
    bool *allocates = xcalloc(process->group_count, sizeof *allocates);
    for (size_t i = 0; i < process->group_count; i++)
        allocates[i] = counts_allocations(loader->profile, &groups[process->first_group + i]);
    for (size_t i = 0; i < sites.block_count * SITES_PER_BLOCK; i++) {
        struct site_record record = sites.blocks[i / SITES_PER_BLOCK].sites[i % SITES_PER_BLOCK];
        sites.places[i] = NO_SITE;
        if (record.group >= process->group_count && record.group)
            process_damaged(process, "some of its figures belong to no metric");
        if (!record.group || record.group >= process->group_count) continue;
        struct site site = {path_of_site(loader, process, record.node),
                            process_thread(process, record.thread), record.tag};
        sites.places[i] = VEC_PUSH(groups[process->first_group + record.group].sites, site);
        if (allocates[record.group] && record.node < process->node_count &&
            shapes[record.node].address)
            loader_note_allocation(loader, site.path, shapes[record.node].address - 1);
    }
    free(allocates);
    for (size_t i = 0; i < process->group_count; i++) {
        struct group *group = &groups[process->first_group + i];
        for (size_t c = 0; c < group->column_count; c++)
            group->columns[c].words = xcalloc(group->sites.count, sizeof(uint64_t));
    }
    return sites;
}

/* Counters that follow one another in a block, and whose sites do so in one group. */
struct counter_run {
    const struct site_counters *counters;
    size_t count;
    uint32_t first_place;
    uint64_t end_ns;
};

/* Each loop asks nothing of the metric, as this runs for every figure of every process. */
static void read_column(const struct counter_run *run, struct metric_record record, uint64_t peak,
                        uint64_t *words) {
    const struct site_counters *counters = run->counters;
    size_t count = run->count;
    for (size_t i = 0; i < count; i++) words[i] = counters[i].columns[record.column];
    for (size_t i = 0; record.kind == METRIC_AT_PEAK && i < count; i++) {
        const uint64_t *columns = counters[i].columns;
        uint64_t gauge = columns[record.plus_column] - columns[record.minus_column];
        words[i] ^= (words[i] ^ gauge) & -(uint64_t)(columns[record.stamp_column] != peak);
    }
    for (size_t i = 0; record.flags & METRIC_OPEN_ENDED && i < count; i++) {
        uint64_t stamp = counters[i].columns[record.stamp_column];
        if (stamp && stamp < run->end_ns) words[i] += run->end_ns - stamp;
    }
}

/* Adds each site's number of samples to `samples`. */
static void add_run(struct group *group, const struct column_metrics *metrics,
                    const struct counter_run *run, uint64_t *samples) {
    size_t count = run->count;
    for (size_t c = 0; c < group->column_count; c++) {
        const struct metric_record *record = metrics->records[c];
        uint64_t *totals = group->columns[c].words + run->first_place;
        uint64_t words[SITES_PER_BLOCK];
        read_column(run, *record, (uint64_t)group->record.peak, words);
        if (record->kind == METRIC_AT_PEAK || record->combine == COMBINE_SUM)
            for (size_t i = 0; i < count; i++) totals[i] += words[i];
        else
            for (size_t i = 0; i < count; i++)
                totals[i] = words[i] > totals[i] ? words[i] : totals[i];
        if (record->flags & METRIC_COUNTS_SAMPLES)
            for (size_t i = 0; i < count; i++) samples[i] += words[i];
    }
}

static void count_stacks(struct process *process, const struct site_record *sites,
                         const uint64_t *samples, const struct stack_shape *shapes) {
    uint64_t *stats = process->stats;
    uint64_t recorded = 0;
    uint64_t frames = 0;
    for (size_t i = 0; i < SITES_PER_BLOCK; i++) {
        struct stack_shape shape = shapes[sites[i].node < process->node_count ? sites[i].node : 0];
        recorded += samples[i];
        frames += samples[i] * shape.depth;
        if (!(shape.partial | shape.scanned | shape.recovered)) continue;
        stats[STAT_UNWINDS_PARTIAL] += samples[i] * shape.partial;
        stats[STAT_UNWINDS_SCANNED] += shape.scanned ? samples[i] : 0;
        stats[STAT_FRAMES_RECOVERED] += samples[i] * shape.recovered;
        stats[STAT_FRAMES_SCANNED] += samples[i] * shape.scanned;
    }
    stats[STAT_SAMPLES_RECORDED] += recorded;
    stats[STAT_FRAMES_TOTAL] += frames;
}

/* 0 if unknown. Another machine's clock tells nothing. */
static uint64_t end_of(const struct process *process) {
    char host[256] = "";
    struct timespec now;
    if (!process->running || process->record.flags & PROCESS_RAN_ON ||
        gethostname(host, sizeof host - 1) != 0 || strcmp(host, process->host) != 0 ||
        clock_gettime(CLOCK_MONOTONIC, &now) != 0)
        return process->record.end_ns;
    uint64_t now_ns = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
    uint64_t start_ns = process->record.start_monotonic_ns;
    return now_ns > start_ns ? now_ns - start_ns : 0;
}

/* Times that were still growing count up to the launcher's last reading, and are marked. */
static uint64_t settle_unknown_end(struct process *process) {
    VEC_EACH(declaration, process->declarations)
        if (declaration->flags & METRIC_OPEN_ENDED) declaration->flags |= METRIC_INCOMPLETE;
    size_t count;
    const struct resident_record *readings = IMAGE_RECORDS(process->image, TABLE_RESIDENT, &count);
    return count ? readings[count - 1].time_ns : 0;
}

static void add_counter_blocks(struct loader *loader, struct process *process,
                               const struct column_metrics *metrics,
                               const struct stack_shape *shapes) {
    struct image_sites sites = add_sites(loader, process, shapes);
    uint64_t end_ns = end_of(process);
    if (!end_ns) end_ns = settle_unknown_end(process);
    size_t count;
    const struct counter_block_record *blocks =
        IMAGE_RECORDS(process->image, TABLE_SITE_COUNTERS, &count);
    for (size_t b = 0; b < count; b++) {
        size_t site_block = blocks[b].site_block;
        if (site_block && site_block >= sites.block_count)
            process_damaged(process, "some of its figures belong to no call path");
        if (!site_block || site_block >= sites.block_count) continue;
        const struct site_record *keys = sites.blocks[site_block].sites;
        const uint32_t *places = &sites.places[site_block * SITES_PER_BLOCK];
        uint64_t samples[SITES_PER_BLOCK] = {0};
        for (size_t first = 0, end; first < SITES_PER_BLOCK; first = end) {
            uint32_t id = keys[first].group;
            for (end = first + 1; end < SITES_PER_BLOCK && keys[end].group == id;) end++;
            if (places[first] == NO_SITE) continue;
            struct counter_run run = {&blocks[b].counters[first], end - first, places[first],
                                      end_ns};
            add_run(&loader->profile->groups.items[process->first_group + id], &metrics[id], &run,
                    samples + first);
        }
        count_stacks(process, keys, samples, shapes);
    }
    loader_add_lifetimes(loader, process, &sites);
    free(sites.places);
}

void loader_add_figures(struct loader *loader, struct process *process,
                        const struct stack_shape *shapes) {
    add_groups(loader->profile, process);
    struct column_metrics *metrics = xcalloc(process->group_count, sizeof *metrics);
    size_t count;
    const struct metric_record *records = IMAGE_RECORDS(process->image, TABLE_METRICS, &count);
    for (size_t i = 0; i < count; i++)
        if (records[i].name && !declare(loader, process, &records[i], metrics))
            process_damaged(process, "a metric is malformed, or differs from another process's");
    if (shapes) add_counter_blocks(loader, process, metrics, shapes);
    free(metrics);
}

struct scope {
    struct loader *loader;
    const char *heap;
};

static const struct formula *find_formula(void *context, const char *start, size_t length) {
    const struct scope *scope = context;
    struct profile *profile = scope->loader->profile;
    char *name = xstrndup(start, length);
    uint32_t id =
        idmap_find(&scope->loader->metrics, metric_key(scope->heap, name, &profile->strings));
    free(name);
    return id == IDMAP_NONE ? NULL : &profile->metrics.items[id].formula;
}

static void inherit_traits(const struct profile *profile, struct metric *metric) {
    metric->additive = formula_is_linear(&metric->formula);
    for (size_t i = 0; i < metric->formula.count; i++) {
        if (metric->formula.steps[i].operation != 'm') continue;
        const struct metric *operand = &profile->metrics.items[metric->formula.steps[i].operand];
        metric->additive &= operand->combine == COMBINE_SUM;
        metric->sized |= operand->sized;
    }
}

void loader_compile_formulas(struct loader *loader) {
    /* A formula compiles once those that it names have, so one in a cycle never does. */
    bool progress = true;
    for (size_t round = 0; progress && round < MAX_FORMULA_NESTING; round++) {
        progress = false;
        VEC_EACH(metric, loader->profile->metrics) {
            struct scope scope = {loader, metric->heap};
            if (!metric->formula.count)
                progress |=
                    formula_parse(&metric->formula, metric->formula_text, find_formula, &scope);
        }
    }
    VEC_EACH(metric, loader->profile->metrics) inherit_traits(loader->profile, metric);
}
