#include "model/spread.h"

#include <math.h>

enum { LOOK_AHEAD = 16 };

typedef unsigned __int128 wide;

static wide squares_of(const struct spread_record *spread) {
    return (wide)spread->squares[1] << 64 | spread->squares[0];
}

static void set_squares(struct spread_record *spread, wide squares) {
    spread->squares[0] = (uint64_t)squares;
    spread->squares[1] = (uint64_t)(squares >> 64);
}

struct spread_record spread_of(uint32_t path, int64_t value, uint64_t holder, uint32_t rank) {
    struct spread_record spread = {.path = path,
                                   .count = 1,
                                   .sum = value,
                                   .min = value,
                                   .max = value,
                                   .holder = holder,
                                   .holder_rank = rank};
    set_squares(&spread, (wide)((__int128)value * value));
    return spread;
}

static inline bool outdoes(const struct spread_record *a, const struct spread_record *b) {
    if (a->max != b->max) return a->max > b->max;
    if (a->holder_rank != b->holder_rank) return a->holder_rank < b->holder_rank;
    return a->holder < b->holder;
}

static inline void join(struct spread_record *spread, const struct spread_record *other) {
    if (!spread->count || other->min < spread->min) spread->min = other->min;
    if (!spread->count || outdoes(other, spread)) {
        spread->max = other->max;
        spread->holder = other->holder;
        spread->holder_rank = other->holder_rank;
    }
    spread->count += other->count;
    spread->sum = (int64_t)((uint64_t)spread->sum + (uint64_t)other->sum);
    set_squares(spread, squares_of(spread) + squares_of(other));
}

void spread_join(struct spread_record *spread, const struct spread_record *other) {
    join(spread, other);
}

/* Squares are taken about the mean's whole part, in integers: large figures that differ little
 * would cancel in floating point. */
double spread_deviation(const struct spread_record *spread, size_t peers) {
    int64_t whole = spread->sum / (int64_t)peers;
    int64_t rest = spread->sum % (int64_t)peers;
    wide about_whole = squares_of(spread) - (wide)whole * ((wide)spread->sum + (wide)rest);
    double fraction = (double)rest / (double)peers;
    return sqrt(fmax(0, (double)about_whole / (double)peers - fraction * fraction));
}

/* Returns its index in the list. */
static inline uint32_t spread_on(struct spreads *spreads, uint32_t path) {
    uint32_t *known = sparse_at(&spreads->by_path, path);
    if (!*known) *known = VEC_PUSH(spreads->list, (struct spread_record){.path = path}) + 1;
    return *known - 1;
}

void spreads_join(struct spreads *spreads, const struct spread_record *spread) {
    uint32_t id = spread_on(spreads, spread->path);
    join(&spreads->list.items[id], spread);
}

void spreads_free(struct spreads *spreads) {
    VEC_FREE(spreads->list);
    sparse_free(&spreads->by_path);
}

static uint32_t row_for(struct spread_rows *rows, struct idmap *by_pair, const struct site *site) {
    if (rows->source.threads && !rows->source.threads[site->thread]) return 0;
    uint32_t row = rows->rows.count;
    uint32_t *known = &rows->row_of_path.items[site->path];
    if (rows->source.by_thread)
        row = idmap_add(by_pair, idmap_pair(site->thread, site->path), row);
    else
        row = *known = *known ? *known : row;
    return row < rows->rows.count ? row : VEC_PUSH(rows->rows, *site);
}

void spread_rows_read(struct spread_rows *rows, const struct spread_source *source) {
    rows->source = *source;
    rows->rows.count = rows->row_of_site.count = 0;
    VEC_PUSH(rows->rows, (struct site){0});
    while (rows->row_of_path.count < source->profile->paths.nodes.count)
        VEC_PUSH(rows->row_of_path, 0);
    struct idmap by_pair = {0};
    for (uint32_t id = 1; id < source->process->group_count; id++) {
        VEC_EACH(site, process_metric_group(source->profile, source->process, id)->sites) {
            uint32_t row = row_for(rows, &by_pair, site);
            VEC_PUSH(rows->row_of_site, row);
        }
    }
    idmap_free(&by_pair);
    VEC_EACH(row, rows->rows) rows->row_of_path.items[row->path] = 0;
    VEC_RESERVE(rows->used, rows->rows.count);
    VEC_RESERVE(rows->spread_ids, rows->rows.count + LOOK_AHEAD);
}

void spread_rows_free(struct spread_rows *rows) {
    VEC_FREE(rows->rows);
    VEC_FREE(rows->row_of_site);
    VEC_FREE(rows->row_of_path);
    VEC_FREE(rows->operands);
    VEC_FREE(rows->used);
    VEC_FREE(rows->spread_ids);
}

static void gather_stored(const struct spread_rows *rows, const struct metric *stored,
                          uint64_t *totals) {
    const uint32_t *row_of = rows->row_of_site.items;
    for (uint32_t id = 1; id < rows->source.process->group_count; id++) {
        const struct group *group =
            process_metric_group(rows->source.profile, rows->source.process, id);
        size_t count = group->sites.count;
        for (size_t c = 0; c < group->column_count; c++) {
            const uint64_t *words = group->columns[c].words;
            if (group->columns[c].metric != stored->id) continue;
            if (stored->combine == COMBINE_SUM)
                for (size_t i = 0; i < count; i++) totals[row_of[i]] += words[i];
            else
                for (size_t i = 0; i < count; i++)
                    if (words[i] > totals[row_of[i]]) totals[row_of[i]] = words[i];
        }
        if (count) row_of += count;
    }
}

/* Leaves each row's value in `operands`, and lists those with one in `used`. */
static void evaluate(struct spread_rows *rows, const struct formula *formula) {
    size_t count = rows->rows.count;
    VEC_RESERVE(rows->operands, (formula->count + 1) * count);
    int64_t *operands =
        memset(rows->operands.items, 0, (formula->count + 1) * count * sizeof *operands);
    /* A row in which nothing was recorded has no value, whatever numbers the formula adds. */
    int64_t *recorded = formula->count == 1 && formula->steps->operation == 'm'
                            ? operands
                            : operands + formula->count * count;
    for (size_t step = 0; step < formula->count; step++) {
        if (formula->steps[step].operation != 'm') continue;
        const struct metric *stored =
            &rows->source.profile->metrics.items[formula->steps[step].operand];
        int64_t *words = operands + step * count;
        gather_stored(rows, stored, (uint64_t *)words);
        for (size_t i = 0; recorded != words && i < count; i++) recorded[i] |= words[i];
        for (size_t i = 0; stored->combine == COMBINE_MIN && i < count; i++)
            if (words[i]) words[i] = ~words[i];
    }
    formula_evaluate_rows(formula, operands, count);
    size_t used = 0;
    for (uint32_t row = 1; row < count; row++) {
        rows->used.items[used] = row;
        used += (operands[row] != 0) & (recorded[row] != 0);
    }
    rows->used.count = used;
}

/* The spreads are all found first, so that each can be fetched well before it is added to. */
void spreads_add(struct spreads *spreads, const struct metric *metric, struct spread_rows *rows) {
    evaluate(rows, &metric->formula);
    const uint32_t *used = rows->used.items;
    size_t count = rows->used.count;
    uint32_t *ids = rows->spread_ids.items;
    for (size_t i = 0; i < count; i++) ids[i] = spread_on(spreads, rows->rows.items[used[i]].path);
    memset(ids + count, 0, LOOK_AHEAD * sizeof *ids);
    struct spread_record *list = spreads->list.items;
    const struct process *process = rows->source.process;
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&list[ids[i + LOOK_AHEAD]].count);
        __builtin_prefetch(&list[ids[i + LOOK_AHEAD]].holder_rank);
        uint64_t holder =
            rows->source.by_thread ? rows->rows.items[used[i]].thread : process->identity;
        struct spread_record one =
            spread_of(0, rows->operands.items[used[i]], holder, (uint32_t)process->record.rank);
        join(&list[ids[i]], &one);
    }
}
