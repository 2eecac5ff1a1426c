/* lifetimes.c: an image's timed blocks become the profile's lifetimes, and the metrics that are
 * marked METRIC_FROM_LIFETIMES.
 *
 * Each site's samples are scaled to its exact number of frees, so no estimate exceeds that, and a
 * site whose blocks all end alike gets exact figures. Temporary blocks, whose number is known too,
 * are scaled apart from the rest. A site with no sample takes after sites whose call paths end in
 * the same frames; that adds to its metrics, but gives it no lifetimes. Sites whose blocks were
 * mostly alive at the heap's peak are pooled apart, as they share an allocating function with
 * short-lived blocks more often than they share their fate. */
#include <math.h>

#include "model/load/regrowth.h"
#include "model/load/steps.h"

/* How many innermost frames sites must share to stand for each other, best first. */
static const unsigned shared_frames[] = {6, 3, 1, 0};
enum { POOL_KINDS = COUNT_OF(shared_frames), MIN_FRAMES_FOR_REGROWTH = 3, FEW_SAMPLES = 2 };

/* Weighted blocks of the sampled sites that share some frames. */
struct pool {
    double all, regrown;
    double lasting, short_lived; /* not temporary; and those of them that were short-lived */
};

struct estimator {
    struct profile *profile;
    struct process *process;
    const struct image_sites *sites;
    const struct node_record *nodes;
    size_t node_count;
    uint32_t heap_group;
    /* By place in the heap's group. */
    const uint64_t *alloc_count, *freed_count, *freed_bytes, *temp_count, *peak_count;
    VEC(struct timed_blocks) timed; /* by site */
    struct idmap pool_ids;
    VEC(struct pool) pools;
    double short_carry, regrown_carry; /* what rounding has left over */
    struct group *group;
    bool is_estimate;
};

/* What the site counters say of one site. */
struct frees {
    struct site site;
    uint32_t node;
    double count, bytes, temporary;
    bool were_at_peak; /* most of those that were not temporary */
};

static const struct site_record *site_record(const struct estimator *e, size_t site) {
    return &e->sites->blocks[site / SITES_PER_BLOCK].sites[site % SITES_PER_BLOCK];
}

static bool is_heap_site(const struct estimator *e, size_t site) {
    return site < e->sites->block_count * SITES_PER_BLOCK &&
           site_record(e, site)->group == e->heap_group && e->sites->places[site] != NO_SITE &&
           (int64_t)e->freed_count[e->sites->places[site]] > 0;
}

static struct frees frees_of(const struct estimator *e, size_t site) {
    uint32_t place = e->sites->places[site];
    const struct group *heap = process_metric_group(e->profile, e->process, e->heap_group);
    double count = fmin((double)e->freed_count[place], 0x1p62);
    struct frees frees = {.site = heap->sites.items[place],
                          .node = site_record(e, site)->node,
                          .count = count,
                          .bytes = fmin((double)e->freed_bytes[place], 0x1p62),
                          .temporary = fmin((double)e->temp_count[place], count)};
    double never_freed = (double)e->alloc_count[place] - count;
    frees.were_at_peak = 2 * ((double)e->peak_count[place] - never_freed) > count - frees.temporary;
    if (frees.site.tag >= SIZE_CLASSES) frees.site.tag = SIZE_CLASSES - 1;
    return frees;
}

static int by_site(const void *left, const void *right) {
    const struct timed_blocks_record *a = ((const struct timed_blocks *)left)->record;
    const struct timed_blocks_record *b = ((const struct timed_blocks *)right)->record;
    return a->site != b->site ? ORDER(a->site, b->site) : ORDER(a, b);
}

static void read_timed(struct estimator *e) {
    size_t count;
    const struct timed_blocks_record *record =
        IMAGE_RECORDS(e->process->image, TABLE_TIMED_BLOCKS, &count);
    for (; count--; record++) {
        if (!record->site || !record->count || !is_heap_site(e, record->site)) continue;
        uint32_t node = site_record(e, record->site)->node;
        if (node < e->node_count && record->freed_at < e->node_count &&
            record->replaced_at < e->node_count && record->lifetime < LIFETIME_CLASSES)
            VEC_PUSH(e->timed, (struct timed_blocks){record, node, false});
    }
    VEC_SORT(e->timed, by_site);
    regrowth_judge(e->timed.items, e->timed.count, e->node_count);
}

static void pool_keys(const struct estimator *e, const struct frees *frees,
                      uint64_t keys[POOL_KINDS]) {
    uint32_t node = frees->node;
    uint64_t hash = (uint64_t)frees->were_at_peak << 32;
    unsigned depth = 0;
    for (size_t kind = POOL_KINDS; kind--;) {
        for (; depth < shared_frames[kind]; depth++) {
            struct node_record at = node < e->node_count ? e->nodes[node] : (struct node_record){0};
            hash = (hash + at.frame + 1) * 0x9e3779b97f4a7c15U;
            node = at.parent;
        }
        keys[kind] = hash;
    }
}

static void add_to_pools(struct estimator *e, const struct frees *frees, const struct pool *site,
                         double weight) {
    uint64_t keys[POOL_KINDS];
    pool_keys(e, frees, keys);
    for (size_t kind = 0; kind < POOL_KINDS; kind++) {
        uint32_t id = idmap_add(&e->pool_ids, keys[kind], e->pools.count);
        if (id == e->pools.count) VEC_PUSH(e->pools, (struct pool){0});
        struct pool *pool = &e->pools.items[id];
        pool->all += weight * site->all;
        pool->regrown += weight * site->regrown;
        pool->lasting += weight * site->lasting;
        pool->short_lived += weight * site->short_lived;
    }
}

static size_t end_of_site(const struct estimator *e, size_t first, size_t site) {
    while (first < e->timed.count && e->timed.items[first].record->site == site) first++;
    return first;
}

/* Where few samples stand for more blocks than their site freed, the rest are those of sites that
 * got none. So that is a site's weight in its pools. */
static void fill_pools(struct estimator *e) {
    for (size_t i = 0; i < e->timed.count;) {
        uint32_t site = e->timed.items[i].record->site;
        struct pool own = {0};
        double samples = 0;
        for (size_t end = end_of_site(e, i, site); i < end; i++) {
            const struct timed_blocks_record *record = e->timed.items[i].record;
            double count = (double)record->count;
            samples += record->samples;
            own.all += count;
            own.regrown += e->timed.items[i].is_regrown ? count : 0;
            if (record->is_temporary) continue;
            own.lasting += count;
            own.short_lived += record->lifetime < SHORT_LIFETIME_CLASSES ? count : 0;
        }
        struct frees frees = frees_of(e, site);
        double excess = samples <= FEW_SAMPLES ? fmax(own.all - frees.count, 0) : 0;
        add_to_pools(e, &frees, &own, (excess + 1) / own.all);
    }
}

static void add_figure(struct estimator *e, struct site site, enum lifetime_column count_column,
                       enum lifetime_column bytes_column, int64_t count, int64_t bytes) {
    struct group *group = e->group;
    if (!count) return;
    if (!group->sites.count ||
        memcmp(&group->sites.items[group->sites.count - 1], &site, sizeof site) != 0) {
        size_t room = group->sites.capacity;
        size_t index = VEC_PUSH(group->sites, site);
        for (size_t c = 0; c < LIFETIME_COLUMNS; c++) {
            uint64_t **words = &group->columns[c].words;
            if (group->sites.capacity != room)
                *words = xrealloc(*words, group->sites.capacity * sizeof **words);
            (*words)[index] = 0;
        }
    }
    group->columns[count_column].words[group->sites.count - 1] += count;
    group->columns[bytes_column].words[group->sites.count - 1] += bytes;
}

/* Rounds so that a series of values keeps its sum. */
static int64_t round_carrying(double value, double *carry) {
    double whole = fmax(0, fmin(ceil(value), floor(value + *carry + 0.5)));
    *carry += value - whole;
    return (int64_t)fmin(whole, 0x1p62);
}

/* For `lasting` blocks that were not temporary, and of which none was timed. */
static void take_after_pools(struct estimator *e, const struct frees *frees, double lasting,
                             double untimed) {
    uint64_t keys[POOL_KINDS];
    pool_keys(e, frees, keys);
    double short_share = -1;
    double regrown_share = -1;
    for (size_t kind = 0; kind < POOL_KINDS && (short_share < 0 || regrown_share < 0); kind++) {
        if (regrown_share < 0 && shared_frames[kind] < MIN_FRAMES_FOR_REGROWTH) regrown_share = 0;
        uint32_t id = idmap_find(&e->pool_ids, keys[kind]);
        if (id == IDMAP_NONE) continue;
        const struct pool *pool = &e->pools.items[id];
        if (short_share < 0 && pool->lasting) short_share = pool->short_lived / pool->lasting;
        if (regrown_share < 0) regrown_share = pool->regrown / pool->all;
    }
    double size = frees->bytes / frees->count;
    int64_t count = round_carrying(lasting * fmax(short_share, 0), &e->short_carry);
    add_figure(e, frees->site, SHORT_LIVED_COUNT, SHORT_LIVED_BYTES, count,
               (int64_t)(size * (double)count));
    count = round_carrying(untimed * regrown_share, &e->regrown_carry);
    add_figure(e, frees->site, REGROWN_COUNT, REGROWN_BYTES, count,
               (int64_t)(size * (double)count));
}

static void add_lifetime(struct estimator *e, const struct lifetime *row) {
    if (!row->count) return;
    VEC_PUSH(e->profile->lifetimes, *row);
    if (row->lifetime < SHORT_LIFETIME_CLASSES)
        add_figure(e, (struct site){row->path, row->thread, row->size_class}, SHORT_LIVED_COUNT,
                   SHORT_LIVED_BYTES, row->count, row->bytes);
    if (row->grown_at)
        add_figure(e, (struct site){row->grown_at, row->thread, row->size_class}, REGROWN_COUNT,
                   REGROWN_BYTES, row->count, row->bytes);
}

/* Each pair is of the blocks that were not temporary, and those that were. */
struct scaling {
    double wanted[2], timed[2];
    double untimed; /* the blocks of a kind that has no sample */
    double bytes;   /* the factor that makes them add up too */
    uint32_t alive;
};

static struct scaling scaling_for(struct estimator *e, const struct frees *frees,
                                  const struct timed_blocks *first,
                                  const struct timed_blocks *end) {
    struct scaling scaling = {.wanted = {frees->count - frees->temporary, frees->temporary}};
    double bytes[2] = {0};
    double samples = 0;
    uint32_t most_born = 0;
    for (; first < end; first++) {
        const struct timed_blocks_record *record = first->record;
        scaling.timed[record->is_temporary != 0] += (double)record->count;
        bytes[record->is_temporary != 0] += (double)record->bytes;
        samples += record->samples;
        if (record->most_alive > scaling.alive) scaling.alive = record->most_alive;
        if (record->most_born > most_born) most_born = record->most_born;
    }
    if (most_born < scaling.alive) scaling.alive = most_born;
    e->is_estimate |= samples != frees->count;
    double total = 0;
    for (size_t kind = 0; kind < 2; kind++) {
        if (!scaling.timed[kind]) scaling.untimed += scaling.wanted[kind];
        total += scaling.wanted[kind] * (scaling.timed[kind] ? bytes[kind] / scaling.timed[kind]
                                                             : frees->bytes / frees->count);
    }
    scaling.bytes = total ? frees->bytes / total : 1;
    return scaling;
}

static void estimate_site(struct estimator *e, const struct frees *frees,
                          const struct timed_blocks *first, const struct timed_blocks *end) {
    struct scaling scaling = scaling_for(e, frees, first, end);
    const struct lifetime blank = {.path = frees->site.path,
                                   .thread = frees->site.thread,
                                   .size_class = (uint8_t)frees->site.tag};
    double carries[2] = {0};
    double bytes_carry = 0;
    for (const struct timed_blocks *blocks = first; blocks < end; blocks++) {
        const struct timed_blocks_record *record = blocks->record;
        size_t kind = record->is_temporary != 0;
        double factor = scaling.wanted[kind] / scaling.timed[kind];
        struct lifetime row = blank;
        row.count = round_carrying((double)record->count * factor, &carries[kind]);
        factor = (double)row.count / (double)record->count * scaling.bytes;
        row.bytes =
            round_carrying(fmin((double)record->bytes * factor, frees->bytes), &bytes_carry);
        row.freed_at = process_path(e->process, record->freed_at);
        row.lifetime = record->lifetime;
        row.largest = record->largest;
        if (blocks->is_regrown) {
            row.grown_at = process_path(e->process, record->replaced_at);
            row.by_realloc = record->replacement == REPLACED_BY_REALLOC;
            row.new_bytes = (int64_t)fmin(round((double)record->new_bytes * factor), 0x1p62);
        } else if (record->replacement) {
            row.largest = record->bytes / record->count; /* the other was its successor's */
        }
        if (row.count && row.lifetime < SHORT_LIFETIME_CLASSES) {
            row.alive = scaling.alive;
            scaling.alive = 0;
        }
        add_lifetime(e, &row);
    }
    if (!scaling.timed[1])
        add_figure(e, frees->site, SHORT_LIVED_COUNT, SHORT_LIVED_BYTES, (int64_t)frees->temporary,
                   (int64_t)(frees->temporary * frees->bytes / frees->count));
    if (scaling.untimed)
        take_after_pools(e, frees, scaling.timed[0] ? 0 : scaling.wanted[0], scaling.untimed);
}

static const uint64_t *column_named(const struct profile *profile, const struct group *group,
                                    const char *name) {
    for (size_t c = 0; c < group->column_count; c++)
        if (strcmp(profile->metrics.items[group->columns[c].metric].name, name) == 0)
            return group->columns[c].words;
    return NULL;
}

static bool has_lifetime_columns(const struct profile *profile, const struct group *group) {
#define AS_NAME(id, name, ...) name,
    static const char *const names[] = {LIFETIME_METRICS(AS_NAME)};
    bool same = group->column_count == LIFETIME_COLUMNS && !group->sites.count;
    for (size_t c = 0; same && c < LIFETIME_COLUMNS; c++)
        same = strcmp(profile->metrics.items[group->columns[c].metric].name, names[c]) == 0;
    return same;
}

static bool find_groups(struct estimator *e) {
    for (uint32_t id = 1; id < e->process->group_count; id++) {
        struct group *group = &e->profile->groups.items[e->process->first_group + id];
        if (group->record.heap) continue;
        if (has_lifetime_columns(e->profile, group)) e->group = group;
        if (e->heap_group || !(e->temp_count = column_named(e->profile, group, "temp_count")))
            continue;
        e->heap_group = id;
        e->alloc_count = column_named(e->profile, group, "alloc_count");
        e->peak_count = column_named(e->profile, group, "peak_count");
        e->freed_count = column_named(e->profile, group, "freed_count");
        e->freed_bytes = column_named(e->profile, group, "freed_bytes");
    }
    return e->group && e->alloc_count && e->peak_count && e->freed_count && e->freed_bytes;
}

/* What the heap's metrics lack, these lack too. */
static void settle_marks(const struct estimator *e) {
    struct process *process = e->process;
    const struct group *heap = process_metric_group(e->profile, process, e->heap_group);
    process->lifetime_marks = e->is_estimate ? METRIC_ESTIMATED : 0;
    VEC_EACH(declaration, process->declarations)
        if (declaration->metric == heap->columns[0].metric)
            process->lifetime_marks |= declaration->flags & METRIC_MARKS;
    VEC_EACH(declaration, process->declarations)
        declaration->flags = lifetimes_settled_flags(process, declaration->flags);
}

uint32_t lifetimes_settled_flags(const struct process *process, uint32_t flags) {
    if (!(flags & METRIC_FROM_LIFETIMES)) return flags;
    return (flags & ~(METRIC_FROM_LIFETIMES | METRIC_UNKNOWN)) | process->lifetime_marks;
}

void loader_add_lifetimes(struct loader *loader, struct process *process,
                          const struct image_sites *sites) {
    struct estimator e = {.profile = loader->profile, .process = process, .sites = sites};
    bool is_wanted = false;
    VEC_EACH(declaration, process->declarations)
        is_wanted |= (declaration->flags & METRIC_FROM_LIFETIMES) != 0;
    process->lifetime_marks = METRIC_UNKNOWN;
    if (!is_wanted || !find_groups(&e)) return;
    e.nodes = IMAGE_RECORDS(process->image, TABLE_NODES, &e.node_count);
    read_timed(&e);
    fill_pools(&e);
    for (size_t site = 0, next = 0; site < sites->block_count * SITES_PER_BLOCK; site++) {
        if (!is_heap_site(&e, site)) continue;
        struct frees frees = frees_of(&e, site);
        size_t first = next;
        next = end_of_site(&e, first, site);
        const struct timed_blocks *timed = first < next ? &e.timed.items[first] : NULL;
        estimate_site(&e, &frees, timed, timed ? timed + (next - first) : NULL);
    }
    settle_marks(&e);
    VEC_FREE(e.timed);
    VEC_FREE(e.pools);
    idmap_free(&e.pool_ids);
}
