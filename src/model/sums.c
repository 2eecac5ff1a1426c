#include "model/sums.h"

#include "model/margin.h"
#include "model/process_groups.h"

/* A word of each row: one stored metric, on behalf of one column. */
struct slot {
    uint32_t metric, column;
    enum metric_combine combine;
};

struct sums_column {
    const struct metric *metric;
    uint32_t marks;
    size_t first_slot; /* then one for each metric in its formula, in order */
    struct margin margin;
};

struct sums {
    VEC(struct sums_column) columns;
    VEC(struct slot) slots;
    uint64_t *words;
    size_t rows, capacity;
};

static void allocate_rows(struct sums *sums, size_t rows) {
    sums->rows = sums->capacity = rows;
    sums->words = xcalloc(rows * sums->slots.count, sizeof *sums->words);
}

static void combine(enum metric_combine how, uint64_t *total, uint64_t word) {
    if (how == COMBINE_SUM)
        *total += word;
    else if (word > *total)
        *total = word;
}

static size_t row_of(const struct group *group, const struct site *site, enum sums_key key) {
    switch (key) {
    case BY_PATH: return site->path;
    case BY_THREAD: return site->thread;
    case BY_PROCESS: return group->process;
    case BY_SIZE_CLASS: return site->tag < SIZE_CLASSES ? site->tag : SIZE_CLASSES - 1;
    default: return 0;
    }
}

static void gather_slot(struct sums *sums, size_t index, const struct selection *selection,
                        const struct group *group, enum sums_key key) {
    struct slot slot = sums->slots.items[index];
    const struct process *process = &selection->profile->processes.items[group->process];
    for (size_t c = 0; c < group->column_count; c++) {
        if (group->columns[c].metric != slot.metric ||
            process_marks(process, sums_metric(sums, slot.column)) & METRIC_UNKNOWN)
            continue;
        const uint64_t *words = group->columns[c].words;
        for (size_t i = 0; i < group->sites.count; i++) {
            const struct site *site = &group->sites.items[i];
            if (!words[i] || !selection->threads[site->thread]) continue;
            if (selection->paths && !selection->paths[site->path]) continue;
            combine(slot.combine,
                    &sums->words[row_of(group, site, key) * sums->slots.count + index], words[i]);
        }
    }
}

static void add_column(struct sums *sums, const struct selection *selection,
                       const struct metric *metric) {
    struct sums_column column = {metric, selection_marks(selection, metric), sums->slots.count,
                                 margin_for(selection, metric)};
    uint32_t index = VEC_PUSH(sums->columns, column);
    for (size_t i = 0; i < metric->formula.count; i++) {
        if (metric->formula.steps[i].operation != 'm') continue;
        const struct metric *stored =
            &selection->profile->metrics.items[metric->formula.steps[i].operand];
        VEC_PUSH(sums->slots, (struct slot){stored->id, index, stored->combine});
    }
}

/* For each process group of a merged file: whether to read its call paths, or else its members'
 * totals. */
static bool *choose_process_groups(struct sums *sums, const struct selection *selection,
                                   enum sums_key key) {
    size_t count = selection->profile->process_groups.count;
    if (key != BY_PROCESS && key != BY_THREAD) return process_groups_whole(selection);
    VEC_EACH(column, sums->columns)
        if (count && selection->paths) column->marks = METRIC_UNKNOWN;
    return xcalloc(count + 1, sizeof(bool));
}

struct sums *sums_gather(const struct selection *selection, const struct metric *const *metrics,
                         size_t count, enum sums_key key) {
    const struct profile *profile = selection->profile;
    const size_t rows[] = {[BY_NOTHING] = 1,
                           [BY_PATH] = profile->paths.nodes.count,
                           [BY_THREAD] = profile->threads.count,
                           [BY_PROCESS] = profile->processes.count,
                           [BY_SIZE_CLASS] = SIZE_CLASSES};
    struct sums *sums = xcalloc(1, sizeof *sums);
    for (size_t i = 0; i < count; i++) add_column(sums, selection, metrics[i]);
    allocate_rows(sums, rows[key]);
    bool *reads_paths = choose_process_groups(sums, selection, key);
    VEC_EACH(group, profile->groups) {
        if (!selection->processes[group->process] || !group->sites.count) continue;
        if (group->is_shared != reads_paths[profile->processes.items[group->process].process_group])
            continue;
        if (key == BY_SIZE_CLASS && group->record.tag_kind != TAG_SIZE_CLASS) continue;
        for (size_t i = 0; i < sums->slots.count; i++) gather_slot(sums, i, selection, group, key);
    }
    free(reads_paths);
    return sums;
}

int64_t sums_total(const struct selection *selection, const struct metric *metric) {
    struct sums *sums = sums_gather(selection, &metric, 1, BY_NOTHING);
    int64_t total = sums_value(sums, 0, 0);
    sums_free(sums);
    return total;
}

int64_t *sums_by_path(const struct selection *selection, const struct metric *metric) {
    int64_t *values = xcalloc(selection->profile->paths.nodes.count, sizeof *values);
    if (!metric) return values;
    struct sums *sums = sums_gather(selection, &metric, 1, BY_PATH);
    for (size_t path = 0; path < sums->rows; path++) values[path] = sums_value(sums, path, 0);
    sums_free(sums);
    return values;
}

struct sums *sums_like(const struct sums *model, size_t rows) {
    struct sums *sums = xcalloc(1, sizeof *sums);
    VEC_EACH(column, model->columns) VEC_PUSH(sums->columns, *column);
    VEC_EACH(slot, model->slots) VEC_PUSH(sums->slots, *slot);
    allocate_rows(sums, rows);
    return sums;
}

struct sums *sums_regroup(const struct sums *from, const uint32_t *targets, size_t rows) {
    struct sums *sums = sums_like(from, rows);
    for (size_t row = 0; row < from->rows; row++)
        if (!sums_is_empty(from, row)) sums_add(sums, targets ? targets[row] : 0, from, row);
    return sums;
}

struct sums *sums_overall(const struct sums *from) {
    return sums_regroup(from, NULL, 1);
}

struct sums *sums_inclusive(const struct sums *own, const struct labelled_tree *tree) {
    struct sums *sums = sums_like(own, own->rows);
    memcpy(sums->words, own->words, own->rows * own->slots.count * sizeof *own->words);
    for (size_t node = own->rows; node-- > 1;)
        sums_add(sums, tree->nodes.items[node].parent, sums, node);
    return sums;
}

void sums_free(struct sums *sums) {
    if (!sums) return;
    VEC_FREE(sums->columns);
    VEC_FREE(sums->slots);
    free(sums->words);
    free(sums);
}

void sums_add(struct sums *sums, size_t row, const struct sums *from, size_t from_row) {
    size_t width = sums->slots.count;
    if (row >= sums->capacity) {
        size_t old = sums->capacity * width;
        sums->capacity = 2 * row + 1;
        sums->words = xrealloc(sums->words, sums->capacity * width * sizeof *sums->words);
        memset(sums->words + old, 0, (sums->capacity * width - old) * sizeof *sums->words);
    }
    if (row >= sums->rows) sums->rows = row + 1;
    for (size_t i = 0; i < width; i++)
        combine(sums->slots.items[i].combine, &sums->words[row * width + i],
                from->words[from_row * width + i]);
}

void sums_put(struct sums *sums, size_t row, int64_t amount) {
    sums->words[row * sums->slots.count] += (uint64_t)amount;
}

size_t sums_rows(const struct sums *sums) { return sums->rows; }
size_t sums_columns(const struct sums *sums) { return sums->columns.count; }

const struct metric *sums_metric(const struct sums *sums, size_t column) {
    return sums->columns.items[column].metric;
}

uint32_t sums_marks(const struct sums *sums, size_t column) {
    return sums->columns.items[column].marks;
}

int64_t sums_margin(const struct sums *sums, size_t row, size_t column) {
    return margin_of(&sums->columns.items[column].margin, sums_value(sums, row, column));
}

bool sums_is_empty(const struct sums *sums, size_t row) {
    for (size_t i = 0; i < sums->slots.count; i++)
        if (sums->words[row * sums->slots.count + i]) return false;
    return true;
}

int64_t sums_value(const struct sums *sums, size_t row, size_t column) {
    if (sums_is_empty(sums, row)) return 0;
    const struct formula *formula = &sums_metric(sums, column)->formula;
    size_t slot = sums->columns.items[column].first_slot;
    int64_t operands[FORMULA_STEPS];
    for (size_t i = 0; i < formula->count; i++) {
        if (formula->steps[i].operation != 'm') continue;
        uint64_t word = sums->words[row * sums->slots.count + slot];
        operands[i] =
            (int64_t)(sums->slots.items[slot++].combine == COMBINE_MIN && word ? ~word : word);
    }
    return formula_evaluate(formula, operands);
}

static int by_value(const void *left, const void *right) {
    const struct ranked *a = left;
    const struct ranked *b = right;
    if (a->value != b->value) return a->value > b->value ? -1 : 1;
    return (a->row > b->row) - (a->row < b->row);
}

void ranking_sort(struct ranking *ranking) {
    if (ranking->count) qsort(ranking->items, ranking->count, sizeof *ranking->items, by_value);
}

struct ranking sums_rank(const struct sums *sums) {
    struct ranking ranking = {0};
    for (uint32_t row = 0; row < sums->rows; row++) {
        if (sums_is_empty(sums, row)) continue;
        int64_t value = sums_value(sums, row, 0);
        bool shows = value != 0;
        for (size_t c = 1; !shows && c < sums->columns.count; c++) shows = sums_value(sums, row, c);
        if (shows) VEC_PUSH(ranking, (struct ranked){row, value});
    }
    ranking_sort(&ranking);
    return ranking;
}
