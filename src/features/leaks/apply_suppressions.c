#include "features/leaks/apply_suppressions.h"

#include "base/bytes.h"
#include "features/leaks/suppressed.h"
#include "format/records/leaks.h"

/* Each is the first of a pair of metrics: bytes, and then blocks. */
enum pair {
    LOST,
    INDIRECT,
    ALLOCATED,
    FREED,
    LEAKED,
    REACHABLE,
    SUPPRESSED_LOST,
    SUPPRESSED_REACHABLE,
    PAIRS
};
enum { BYTES, BLOCKS, UNITS };

static const char *const names[PAIRS][UNITS] = {
    {"lost_bytes", "lost_count"},
    {"indirect_bytes", "indirect_count"},
    {"alloc_bytes", "alloc_count"},
    {"freed_bytes", "freed_count"},
    {"leaked_bytes", "leaked_count"},
    {"reachable_bytes", "reachable_count"},
    {METRIC_SUPPRESSED_LOST, "suppressed_lost_count"},
    {METRIC_SUPPRESSED_REACHABLE, "suppressed_reachable_count"},
};
static const char *const descriptions[PAIRS][UNITS] = {
    [SUPPRESSED_LOST] = {"lost bytes that suppressions excuse",
                         "lost blocks that suppressions excuse"},
    [SUPPRESSED_REACHABLE] = {"reachable bytes that suppressions excuse",
                              "reachable blocks that suppressions excuse"},
};

/* What is still to be taken from the sites of one place, of LOST and of INDIRECT. */
struct deduction {
    uint64_t amounts[INDIRECT + 1][UNITS];
};

struct deductions {
    VEC(struct deduction) list;
    struct idmap places;
};

struct work {
    struct profile *profile;
    uint32_t ids[PAIRS][UNITS]; /* of the metrics; IDMAP_NONE if there is none */
    /* A process has sites by path and thread. A process group has them by path, and its members by
     * thread.
     */
    struct deductions by_site, by_process_group, by_member;
    bool *group_keeps_losses;
    const uint32_t *reachable_rules; /* by path, or NULL */
};

static uint32_t process_group_of(const struct profile *profile, uint32_t thread) {
    return profile->processes.items[profile->threads.items[thread].process].process_group;
}

static void add_deduction(struct deductions *deductions, uint64_t place, const struct loss *loss) {
    uint32_t index = idmap_add(&deductions->places, place, (uint32_t)deductions->list.count);
    if (index == deductions->list.count) VEC_PUSH(deductions->list, (struct deduction){0});
    for (enum pair pair = LOST; pair <= (loss->is_indirect ? INDIRECT : LOST); pair++) {
        deductions->list.items[index].amounts[pair][BYTES] += (uint64_t)loss->bytes;
        deductions->list.items[index].amounts[pair][BLOCKS] += (uint64_t)loss->count;
    }
}

static struct deduction *find_deduction(const struct deductions *deductions, uint64_t place) {
    uint32_t index = idmap_find(&deductions->places, place);
    return index == IDMAP_NONE ? NULL : &deductions->list.items[index];
}

static void deductions_free(struct deductions *deductions) {
    VEC_FREE(deductions->list);
    idmap_free(&deductions->places);
}

static void note_suppressed(struct work *work, const struct loss *loss) {
    uint32_t process_group = process_group_of(work->profile, loss->thread);
    if (!process_group) {
        add_deduction(&work->by_site, idmap_pair(loss->path, loss->thread), loss);
        return;
    }
    add_deduction(&work->by_process_group, idmap_pair(loss->path, process_group), loss);
    /* A merged file does not say which of several members lost what. */
    if (!profile_is_merged(work->profile) ||
        work->profile->process_groups.items[process_group].members == 1)
        add_deduction(&work->by_member, work->profile->threads.items[loss->thread].process, loss);
}

static int by_identity(const void *left, const void *right) {
    const struct loss *a = left;
    const struct loss *b = right;
    if (a->thread != b->thread) return a->thread < b->thread ? -1 : 1;
    if (a->path != b->path) return a->path < b->path ? -1 : 1;
    if (a->owner != b->owner) return a->owner < b->owner ? -1 : 1;
    return a->is_indirect - b->is_indirect;
}

/* Empties the records of the losses that are not among `remaining`, which is sorted. */
static void drop_losses(struct work *work, const struct process *process,
                        const struct losses *remaining) {
    size_t count;
    const void *stored = IMAGE_RECORDS(process->image, TABLE_LOSSES, &count);
    if (!count) return;
    size_t size = count * sizeof(struct loss_record);
    struct loss_record *records = xmemdup(stored, size, size);
    for (struct loss_record *record = records; record < records + count; record++) {
        struct loss loss;
        if (!loss_read(process, record, &loss)) continue;
        if (remaining->count &&
            bsearch(&loss, remaining->items, remaining->count, sizeof loss, by_identity)) {
            work->group_keeps_losses[process->process_group] = true;
            continue;
        }
        note_suppressed(work, &loss);
        record->count = 0;
    }
    image_take_table(process->image, TABLE_LOSSES, sizeof *records, count, records);
}

/* NULL unless the group has both metrics of the pair. */
static uint64_t *words_of(const struct work *work, const struct group *group, enum pair pair,
                          size_t unit) {
    uint64_t *words[UNITS] = {NULL};
    for (size_t c = 0; c < group->column_count; c++)
        for (size_t i = 0; i < UNITS; i++)
            if (group->columns[c].metric == work->ids[pair][i]) words[i] = group->columns[c].words;
    return words[BYTES] && words[BLOCKS] ? words[unit] : NULL;
}

/* An empty group for the suppressed figures of some of `model`'s sites. */
static struct group group_beside(const struct work *work, const struct group *model) {
    struct group group = {.process = model->process,
                          .is_shared = model->is_shared,
                          .record = {.tag_kind = model->record.tag_kind}};
    for (enum pair pair = SUPPRESSED_LOST; pair <= SUPPRESSED_REACHABLE; pair++)
        for (size_t unit = 0; unit < UNITS; unit++)
            if (work->ids[pair][unit] != IDMAP_NONE)
                group.columns[group.column_count++].metric = work->ids[pair][unit];
    return group;
}

static void add_site(const struct work *work, struct group *group, struct site site, enum pair pair,
                     const uint64_t amounts[UNITS]) {
    if (!amounts[BYTES] && !amounts[BLOCKS]) return;
    size_t room = group->sites.capacity;
    size_t index = VEC_PUSH(group->sites, site);
    for (struct column *column = group->columns; column < group->columns + group->column_count;
         column++) {
        if (group->sites.capacity != room)
            column->words = xrealloc(column->words, group->sites.capacity * sizeof *column->words);
        column->words[index] = column->metric == work->ids[pair][BYTES]    ? amounts[BYTES]
                               : column->metric == work->ids[pair][BLOCKS] ? amounts[BLOCKS]
                                                                           : 0;
    }
}

static struct deduction *deduction_at(const struct work *work, const struct group *group,
                                      struct site site, struct deduction *everything) {
    uint32_t process_group = work->profile->processes.items[group->process].process_group;
    if (!process_group) return find_deduction(&work->by_site, idmap_pair(site.path, site.thread));
    if (group->is_shared)
        return find_deduction(&work->by_process_group, idmap_pair(site.path, process_group));
    memset(everything, 0xff, sizeof *everything);
    return work->group_keeps_losses[process_group]
               ? find_deduction(&work->by_member, group->process)
               : everything;
}

static uint64_t deduct(uint64_t *deduction, uint64_t *word) {
    uint64_t taken = *deduction < *word ? *deduction : *word;
    *deduction -= taken;
    *word -= taken;
    return taken;
}

static bool suppresses_reachable(const struct work *work, struct site site) {
    return work->reachable_rules && work->reachable_rules[site.path] != NOT_SUPPRESSED;
}

static void move_lost(const struct work *work, const struct group *from, struct group *to) {
    for (size_t i = 0; i < from->sites.count; i++) {
        struct site site = from->sites.items[i];
        struct deduction everything;
        struct deduction *deduction = deduction_at(work, from, site, &everything);
        uint64_t moved[UNITS] = {0};
        uint64_t not_reachable[UNITS];
        for (size_t unit = 0; unit < UNITS; unit++) {
            uint64_t *lost = words_of(work, from, LOST, unit);
            uint64_t *indirect = words_of(work, from, INDIRECT, unit);
            not_reachable[unit] = -lost[i];
            if (deduction) moved[unit] = deduct(&deduction->amounts[LOST][unit], &lost[i]);
            if (deduction && indirect) deduct(&deduction->amounts[INDIRECT][unit], &indirect[i]);
        }
        add_site(work, to, site, SUPPRESSED_LOST, moved);
        /* copy_not_freed counts the lost blocks too. */
        if (suppresses_reachable(work, site))
            add_site(work, to, site, SUPPRESSED_REACHABLE, not_reachable);
    }
}

static void copy_not_freed(const struct work *work, const struct group *from, struct group *to) {
    for (size_t i = 0; i < from->sites.count; i++) {
        if (!suppresses_reachable(work, from->sites.items[i])) continue;
        uint64_t left[UNITS];
        for (size_t unit = 0; unit < UNITS; unit++)
            left[unit] =
                words_of(work, from, ALLOCATED, unit)[i] - words_of(work, from, FREED, unit)[i];
        add_site(work, to, from->sites.items[i], SUPPRESSED_REACHABLE, left);
    }
}

static bool has_verdict(const struct work *work, const struct process *process) {
    uint32_t lost = work->ids[LOST][BYTES];
    return lost != IDMAP_NONE &&
           !(process_marks(process, &work->profile->metrics.items[lost]) & METRIC_UNKNOWN);
}

static void move_figures(const struct work *work) {
    struct profile *profile = work->profile;
    for (size_t i = 0, count = profile->groups.count; i < count; i++) {
        const struct group *from = &profile->groups.items[i];
        struct group to = group_beside(work, from);
        if (words_of(work, from, LOST, BYTES) &&
            has_verdict(work, &profile->processes.items[from->process]))
            move_lost(work, from, &to);
        if (words_of(work, from, ALLOCATED, BYTES) && words_of(work, from, FREED, BYTES))
            copy_not_freed(work, from, &to);
        if (to.sites.count) VEC_PUSH(profile->groups, to);
    }
}

static void subtract_in(struct work *work, enum pair pair, size_t unit, uint32_t id) {
    if (work->ids[pair][unit] == IDMAP_NONE) return;
    struct formula *formula = &work->profile->metrics.items[work->ids[pair][unit]].formula;
    if (!formula->count || formula->count + 2 > FORMULA_STEPS) return;
    formula->steps[formula->count++] = (struct formula_step){'m', id};
    formula->steps[formula->count++] = (struct formula_step){'-', 0};
}

/* It is known, and has marks, wherever the bytes or blocks that were allocated are and do. */
static void add_metric(struct work *work, enum pair pair, size_t unit) {
    struct profile *profile = work->profile;
    uint32_t model = work->ids[ALLOCATED][unit];
    struct metric metric = profile->metrics.items[model];
    metric.id = work->ids[pair][unit] = (uint32_t)profile->metrics.count;
    metric.name = intern_text(&profile->strings, names[pair][unit]);
    metric.description = intern_text(&profile->strings, descriptions[pair][unit]);
    metric.formula = (struct formula){{{'m', metric.id}}, 1};
    VEC_EACH(process, profile->processes)
        for (size_t i = 0, count = process->declarations.count; i < count; i++) {
            struct declaration declaration = process->declarations.items[i];
            if (declaration.metric == model)
                VEC_PUSH(process->declarations, (struct declaration){metric.id, declaration.flags});
        }
    VEC_PUSH(profile->metrics, metric);
    subtract_in(work, LEAKED, unit, metric.id);
    subtract_in(work, REACHABLE, unit, metric.id);
}

/* False if the profile has no heap. */
static bool find_metrics(struct work *work, const struct selection *all) {
    for (enum pair pair = 0; pair < PAIRS; pair++) {
        for (size_t unit = 0; unit < UNITS; unit++) {
            const struct metric *metric = selection_metric(all, names[pair][unit]);
            work->ids[pair][unit] = metric && pair < SUPPRESSED_LOST ? metric->id : IDMAP_NONE;
            if (!metric && pair >= ALLOCATED && pair <= LEAKED) return false;
        }
    }
    return true;
}

static void apply(struct work *work, struct suppressed *suppressed) {
    struct profile *profile = work->profile;
    const struct metric *leaked = &profile->metrics.items[work->ids[LEAKED][BYTES]];
    free(suppressed_figures(suppressed, leaked).by_path); /* which matches the reachable blocks */
    for (size_t path = 0; suppressed->reachable_rules && path < profile->paths.nodes.count; path++)
        if (suppressed->reachable_rules[path] != NOT_SUPPRESSED)
            work->reachable_rules = suppressed->reachable_rules;

    struct losses *remaining = &suppressed->remaining;
    VEC_SORT(*remaining, by_identity);
    work->group_keeps_losses = xcalloc(profile->process_groups.count + 1, sizeof(bool));
    VEC_EACH(process, profile->processes)
        if (has_verdict(work, process)) drop_losses(work, process, remaining);

    for (size_t unit = 0; unit < UNITS; unit++) add_metric(work, SUPPRESSED_LOST, unit);
    for (size_t unit = 0; work->reachable_rules && unit < UNITS; unit++)
        add_metric(work, SUPPRESSED_REACHABLE, unit);
    move_figures(work);
    free(work->group_keeps_losses);
    deductions_free(&work->by_site);
    deductions_free(&work->by_process_group);
    deductions_free(&work->by_member);
}

void profile_suppress(struct profile *profile, const struct suppressions *rules) {
    struct selection all;
    selection_init(&all, profile);
    struct work work = {.profile = profile};
    if (find_metrics(&work, &all)) {
        struct suppressed suppressed;
        suppressed_init(&suppressed, &all, rules);
        VEC_EACH(problem, suppressed.carried.problems.texts)
            VEC_PUSH(profile->warnings, xstrdup(*problem));
        if (suppressed.rules->count) apply(&work, &suppressed);
        suppressed_free(&suppressed);
    }
    selection_free(&all);
}
