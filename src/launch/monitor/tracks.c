#include "launch/monitor/tracks.h"

#include "format/records/timeline.h"
#include "launch/monitor/downsample.h"

enum { MAX_PATH_TRACKS = 1024, MAX_HEAPS = 256, RANKS = 2 * 65 };

/* A path's live bytes, or one of a heap's totals. */
struct figure_state {
    struct track_record record;
    int64_t value, highest;
    uint32_t rises; /* the moments at which it was higher than ever */
    uint32_t slot;  /* in each moment's values from `since_ns` on, if it is tracked */
    uint64_t since_ns;
    bool is_tracked, is_chosen;
    bool was_zero; /* until `since_ns` */
};

struct moment {
    uint64_t time_ns;
    int64_t live; /* of all heaps */
    int64_t *values;
};

/* Where a heap's site counters keep their figures, and which of ours take its totals. */
struct heap {
    bool is_known;
    uint8_t allocated, freed;
    uint32_t live_figure, bytes_figure;
};

static uint32_t figure_for(struct tracks *tracks, enum track_kind kind, uint32_t group,
                           uint32_t node) {
    uint64_t key = idmap_pair(group << 3 | kind, node);
    uint32_t id = idmap_add(&tracks->by_place, key, (uint32_t)tracks->figures.count);
    if (id == tracks->figures.count)
        VEC_PUSH(tracks->figures, (struct figure_state){.record = {kind, group, node, 0}});
    return id;
}

/* A heap is any group that keeps a peak. */
static void find_heaps(struct tracks *tracks, struct image *image, struct heap *heaps) {
    size_t count;
    const struct metric_record *metrics = IMAGE_RECORDS(image, TABLE_METRICS, &count);
    for (size_t i = 0; i < count; i++) {
        const struct metric_record *metric = &metrics[i];
        if (!metric->name || metric->kind != METRIC_AT_PEAK || metric->group >= MAX_HEAPS ||
            metric->plus_column >= SITE_COLUMNS || metric->minus_column >= SITE_COLUMNS)
            continue;
        struct heap *heap = &heaps[metric->group];
        if (metric->unit != UNIT_BYTES) continue;
        heap->is_known = true;
        heap->allocated = metric->plus_column;
        heap->freed = metric->minus_column;
        heap->live_figure = figure_for(tracks, TRACK_LIVE, metric->group, 0);
        heap->bytes_figure = figure_for(tracks, TRACK_ALLOC_BYTES, metric->group, 0);
    }
}

static void add_to(struct tracks *tracks, uint32_t figure, uint64_t amount) {
    int64_t *value = &tracks->figures.items[figure].value;
    *value = (int64_t)((uint64_t)*value + amount);
}

static void add_counters(struct tracks *tracks, const struct heap *heap,
                         const struct site_record *site, uint32_t *figure, const uint64_t *words) {
    add_to(tracks, heap->bytes_figure, words[heap->allocated]);
    uint64_t live = words[heap->allocated] - words[heap->freed];
    if (!live) return; /* as most are, which so cost no look-up */
    if (*figure == IDMAP_NONE) *figure = figure_for(tracks, TRACK_PATH, site->group, site->node);
    add_to(tracks, *figure, live);
    add_to(tracks, heap->live_figure, live);
}

static void add_counter_blocks(struct tracks *tracks, struct image *image) {
    struct heap heaps[MAX_HEAPS] = {0};
    find_heaps(tracks, image, heaps);
    size_t site_count;
    size_t count;
    const struct site_block_record *sites = IMAGE_RECORDS(image, TABLE_SITES, &site_count);
    const struct counter_block_record *blocks = IMAGE_RECORDS(image, TABLE_SITE_COUNTERS, &count);
    while (tracks->of_site.count < site_count * SITES_PER_BLOCK)
        VEC_PUSH(tracks->of_site, IDMAP_NONE);
    for (size_t b = 0; b < count; b++) {
        size_t block = blocks[b].site_block;
        for (size_t i = 0; block && block < site_count && i < SITES_PER_BLOCK; i++) {
            const struct site_record *site = &sites[block].sites[i];
            if (site->group < MAX_HEAPS && heaps[site->group].is_known)
                add_counters(tracks, &heaps[site->group], site,
                             &tracks->of_site.items[block * SITES_PER_BLOCK + i],
                             blocks[b].counters[i].columns);
        }
    }
}

/* By powers of two, so that choosing needs no sort; among equals, a track stays where it is. */
static size_t rank_of(const struct figure_state *figure, bool by_rises) {
    uint64_t score =
        by_rises ? figure->rises + (figure->value > figure->highest)
                 : (uint64_t)(figure->value > figure->highest ? figure->value : figure->highest);
    if (figure->is_chosen || !score) return 0;
    return 2 * (size_t)(64 - __builtin_clzll(score)) + figure->is_tracked;
}

static void choose(struct tracks *tracks, bool by_rises, size_t room) {
    size_t counts[RANKS] = {0};
    VEC_EACH(figure, tracks->figures) counts[rank_of(figure, by_rises)]++;
    for (size_t rank = RANKS - 1; rank; rank--) {
        if (counts[rank] > room) counts[rank] = room;
        room -= counts[rank];
    }
    VEC_EACH(figure, tracks->figures) {
        size_t rank = rank_of(figure, by_rises);
        if (!rank || !counts[rank]) continue;
        counts[rank]--;
        figure->is_chosen = true;
    }
}

static void assign_slots(struct tracks *tracks, uint64_t time_ns) {
    VEC_EACH(figure, tracks->figures) {
        if (figure->is_tracked && !figure->is_chosen) VEC_PUSH(tracks->free_slots, figure->slot);
        figure->is_tracked &= figure->is_chosen;
    }
    VEC_EACH(figure, tracks->figures) {
        if (figure->is_tracked || !figure->is_chosen) continue;
        figure->slot = tracks->free_slots.count
                           ? tracks->free_slots.items[--tracks->free_slots.count]
                           : tracks->slot_count++;
        figure->is_tracked = true;
        figure->since_ns = time_ns;
        figure->was_zero = !figure->highest;
    }
}

static void add_moment(struct tracks *tracks, uint64_t time_ns) {
    struct moment moment = {time_ns, 0, xcalloc(tracks->slot_count, sizeof *moment.values)};
    VEC_EACH(figure, tracks->figures) {
        if (figure->is_tracked) moment.values[figure->slot] = figure->value;
        if (figure->record.kind == TRACK_LIVE)
            moment.live = (int64_t)((uint64_t)moment.live + (uint64_t)figure->value);
        if (figure->value <= figure->highest) continue;
        figure->highest = figure->value;
        figure->rises++;
    }
    VEC_PUSH(tracks->moments, moment);
}

static void downsample(struct tracks *tracks) {
    struct moment *moments = tracks->moments.items;
    size_t count = tracks->moments.count;
    size_t peak = 0;
    for (size_t i = 0; i < count; i++)
        if (moments[i].live > moments[peak].live) peak = i;
    size_t spare = downsample_choose(moments, sizeof *moments, count, peak);
    free(moments[spare].values);
    memmove(&moments[spare], &moments[spare + 1], (count - spare - 1) * sizeof *moments);
    tracks->moments.count--;
}

void tracks_read(struct tracks *tracks, struct image *image, uint64_t time_ns) {
    VEC_EACH(figure, tracks->figures) figure->value = 0;
    add_counter_blocks(tracks, image);
    VEC_EACH(figure, tracks->figures) {
        /* One thread's free may have been read without another's allocation. */
        if (figure->value < 0) figure->value = 0;
        figure->is_chosen = figure->record.kind != TRACK_PATH;
    }
    choose(tracks, false, MAX_PATH_TRACKS / 2);
    choose(tracks, true, MAX_PATH_TRACKS / 2);
    assign_slots(tracks, time_ns);
    add_moment(tracks, time_ns);
    if (tracks->moments.count > MAX_READINGS) downsample(tracks);
}

void tracks_tables(const struct tracks *tracks, struct stored_table tables[3]) {
    VEC(struct moment_record) moments = {0};
    VEC(struct track_record) records = {0};
    VEC(int64_t) values = {0};
    VEC_EACH(moment, tracks->moments) VEC_PUSH(moments, (struct moment_record){moment->time_ns});
    VEC_EACH(figure, tracks->figures) {
        if (!figure->is_tracked) continue;
        struct track_record record = figure->record;
        VEC_EACH(moment, tracks->moments) {
            if (moment->time_ns >= figure->since_ns)
                VEC_PUSH(values, moment->values[figure->slot]);
            else if (figure->was_zero)
                VEC_PUSH(values, 0);
            else
                record.first_moment++;
        }
        VEC_PUSH(records, record);
    }
    tables[0] =
        (struct stored_table){TABLE_MOMENTS, sizeof *moments.items, moments.count, moments.items};
    tables[1] =
        (struct stored_table){TABLE_TRACKS, sizeof *records.items, records.count, records.items};
    tables[2] =
        (struct stored_table){TABLE_TRACK_VALUES, sizeof *values.items, values.count, values.items};
}

void tracks_free(struct tracks *tracks) {
    VEC_EACH(moment, tracks->moments) free(moment->values);
    VEC_FREE(tracks->moments);
    VEC_FREE(tracks->figures);
    VEC_FREE(tracks->of_site);
    VEC_FREE(tracks->free_slots);
    idmap_free(&tracks->by_place);
}
