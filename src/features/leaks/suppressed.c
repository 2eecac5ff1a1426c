#include "features/leaks/suppressed.h"

#include "base/text.h"
#include "model/sums.h"

static void add_amount(struct amount *amount, int64_t bytes, int64_t count) {
    amount->bytes += bytes;
    amount->count += count;
}

struct pending {
    struct losses losses;
    uint32_t *rules;      /* for each loss: its place in the list of all rules, or NOT_SUPPRESSED */
    struct interned seen; /* the rules' names */
    struct idmap places;  /* from the id of a name */
};

/* A leak: rule is listed once, however many sources have it. Returns its place. */
static uint32_t list_rule(struct suppressed *suppressed, struct pending *pending,
                          const struct suppression *rule) {
    uint32_t next = (uint32_t)suppressed->rules->count;
    uint32_t place = rule->frames.items[0].kind == PATTERN_ANYWHERE
                         ? idmap_add(&pending->places, intern(&pending->seen, rule->name), next)
                         : next;
    if (place == next) VEC_PUSH(*suppressed->rules, *rule);
    return place;
}

/* `processes` is NULL for rules that hold for all. */
static void apply(struct suppressed *suppressed, struct pending *pending,
                  const struct suppressions *rules, const bool *processes) {
    const struct profile *profile = suppressed->selection->profile;
    uint32_t *places = xcalloc(rules->count, sizeof *places);
    for (size_t i = 0; i < rules->count; i++)
        places[i] = processes ? list_rule(suppressed, pending, &rules->items[i]) : (uint32_t)i;
    bool *wanted = xcalloc(profile->paths.nodes.count, sizeof *wanted);
    VEC(size_t) open = {0};
    for (size_t i = 0; i < pending->losses.count; i++) {
        const struct loss *loss = &pending->losses.items[i];
        if (pending->rules[i] != NOT_SUPPRESSED ||
            (processes && !processes[profile->threads.items[loss->thread].process]))
            continue;
        wanted[loss->path] = wanted[loss->owner] = true;
        VEC_PUSH(open, i);
    }
    uint32_t *direct = suppressions_match(rules, profile, wanted, LEAK_DIRECT);
    uint32_t *indirect = suppressions_match(rules, profile, wanted, LEAK_INDIRECT);
    VEC_EACH(i, open) {
        const struct loss *loss = &pending->losses.items[*i];
        uint32_t rule = direct[loss->owner];
        if (rule == NOT_SUPPRESSED && loss->is_indirect) rule = indirect[loss->path];
        if (rule != NOT_SUPPRESSED) pending->rules[*i] = places[rule];
    }
    VEC_FREE(open);
    free(indirect);
    free(direct);
    free(wanted);
    free(places);
}

static void add_loss(struct suppressed *suppressed, const struct loss *loss, uint32_t rule) {
    if (rule == NOT_SUPPRESSED) {
        VEC_PUSH(suppressed->remaining, *loss);
        return;
    }
    add_amount(&suppressed->by_rule[rule], loss->bytes, loss->count);
    add_amount(&suppressed->lost[loss->path], loss->bytes, loss->count);
    if (loss->is_indirect) add_amount(&suppressed->indirect[loss->path], loss->bytes, loss->count);
}

void suppressed_init(struct suppressed *suppressed, const struct selection *selection,
                     const struct suppressions *rules) {
    size_t paths = selection->profile->paths.nodes.count;
    *suppressed = (struct suppressed){.selection = selection,
                                      .rules = xcalloc(1, sizeof *suppressed->rules),
                                      .given_count = rules->count,
                                      .carried = carried_rules_read(selection),
                                      .lost = xcalloc(paths, sizeof(struct amount)),
                                      .indirect = xcalloc(paths, sizeof(struct amount))};
    struct pending pending = {.losses = losses_read(selection)};
    pending.rules = xcalloc(pending.losses.count, sizeof *pending.rules);
    for (size_t i = 0; i < pending.losses.count; i++) pending.rules[i] = NOT_SUPPRESSED;
    VEC_EACH(rule, *rules)
        idmap_add(&pending.places, intern(&pending.seen, rule->name),
                  VEC_PUSH(*suppressed->rules, *rule));
    apply(suppressed, &pending, rules, NULL);
    VEC_EACH(source, suppressed->carried.sources)
        apply(suppressed, &pending, &source->rules, source->processes);
    suppressed->by_rule = xcalloc(suppressed->rules->count, sizeof(struct amount));
    for (size_t i = 0; i < pending.losses.count; i++)
        add_loss(suppressed, &pending.losses.items[i], pending.rules[i]);
    VEC_FREE(pending.losses);
    free(pending.rules);
    interned_free(&pending.seen);
    idmap_free(&pending.places);
}

void suppressed_free(struct suppressed *suppressed) {
    if (suppressed->rules) VEC_FREE(*suppressed->rules);
    free(suppressed->rules);
    carried_rules_free(&suppressed->carried);
    free(suppressed->by_rule);
    free(suppressed->lost);
    free(suppressed->indirect);
    free(suppressed->reachable_rules);
    VEC_FREE(suppressed->remaining);
}

/* Without a scan, all that is not freed counts as reachable. */
static int64_t *not_lost_by_path(const struct selection *selection, bool in_bytes) {
    const struct metric *leaked =
        selection_metric(selection, in_bytes ? "leaked_bytes" : "leaked_count");
    int64_t *values = sums_by_path(selection, leaked);
    int64_t *lost = sums_by_path(
        selection, selection_metric(selection, in_bytes ? "lost_bytes" : "lost_count"));
    for (size_t path = 0; path < selection->profile->paths.nodes.count; path++)
        values[path] -= lost[path];
    free(lost);
    return values;
}

static void match_reachable(struct suppressed *suppressed) {
    const struct profile *profile = suppressed->selection->profile;
    int64_t *bytes = not_lost_by_path(suppressed->selection, true);
    int64_t *counts = not_lost_by_path(suppressed->selection, false);
    bool *wanted = xcalloc(profile->paths.nodes.count, sizeof *wanted);
    for (size_t path = 0; path < profile->paths.nodes.count; path++)
        wanted[path] = bytes[path] || counts[path];
    struct suppressions given = {.items = suppressed->rules->items,
                                 .count = suppressed->given_count};
    suppressed->reachable_rules = suppressions_match(&given, profile, wanted, LEAK_REACHABLE);
    for (size_t path = 0; path < profile->paths.nodes.count; path++)
        if (suppressed->reachable_rules[path] != NOT_SUPPRESSED)
            add_amount(&suppressed->by_rule[suppressed->reachable_rules[path]], bytes[path],
                       counts[path]);
    free(wanted);
    free(counts);
    free(bytes);
}

static bool is_named(const struct metric *metric, const char *start) {
    return text_starts(metric->name, start) && (!strcmp(metric->name + strlen(start), "_bytes") ||
                                                !strcmp(metric->name + strlen(start), "_count"));
}

static void deduct(struct net_figures *figures, size_t path, int64_t amount) {
    figures->by_path[path] -= amount;
    figures->total -= amount;
    figures->suppressed += amount;
}

static void deduct_reachable(struct suppressed *suppressed, struct net_figures *figures,
                             const int64_t *amounts) {
    if (!suppressed->reachable_rules) match_reachable(suppressed);
    for (size_t path = 0; path < suppressed->selection->profile->paths.nodes.count; path++)
        if (suppressed->reachable_rules[path] != NOT_SUPPRESSED)
            deduct(figures, path, amounts[path]);
}

struct net_figures suppressed_figures(struct suppressed *suppressed, const struct metric *metric) {
    const struct selection *selection = suppressed->selection;
    struct net_figures figures = {.total = sums_total(selection, metric),
                                  .by_path = sums_by_path(selection, metric)};
    if (!suppressed->rules->count) return figures;
    bool in_bytes = metric->unit == UNIT_BYTES;
    bool is_leaked = is_named(metric, "leaked");
    const struct amount *lost = is_named(metric, "indirect")            ? suppressed->indirect
                                : is_leaked || is_named(metric, "lost") ? suppressed->lost
                                                                        : NULL;
    for (size_t path = 0; lost && path < selection->profile->paths.nodes.count; path++)
        deduct(&figures, path, in_bytes ? lost[path].bytes : lost[path].count);
    if (is_named(metric, "reachable")) deduct_reachable(suppressed, &figures, figures.by_path);
    if (is_leaked) {
        int64_t *not_lost = not_lost_by_path(selection, in_bytes);
        deduct_reachable(suppressed, &figures, not_lost);
        free(not_lost);
    }
    return figures;
}
