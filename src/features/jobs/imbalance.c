#include "features/jobs/imbalance.h"

#include <math.h>

#include "base/bytes.h"
#include "base/text.h"
#include "model/process_groups.h"
#include "model/spread.h"

/* An outlier is this many median deviations from the median, and this share of it. */
#define OUTLIER_DEVIATIONS 5.0
#define OUTLIER_SHARE 0.1

struct comparison {
    const struct selection *selection;
    const struct metric *metric;
    bool *whole_process_groups;
    struct sums *by_thread;
    struct spread_rows rows;
};

static const struct process *process_of(const struct comparison *comparison,
                                        const struct peer *peer) {
    return &comparison->selection->profile->processes.items[peer->process];
}

static uint64_t holder_key(const struct comparison *comparison, const struct peer_set *peer_set,
                           const struct peer *peer) {
    return peer_set->kind == PEERS_THREADS ? peer->thread : process_of(comparison, peer)->identity;
}

static struct variation variation_of(const struct spread_record *spread, size_t peers,
                                     uint32_t holder) {
    return (struct variation){.sum = spread->sum,
                              .min = spread->count < peers && spread->min > 0 ? 0 : spread->min,
                              .max = spread->max,
                              .mean = (double)spread->sum / (double)peers,
                              .deviation = spread_deviation(spread, peers),
                              .holder = holder};
}

static int by_size(const void *left, const void *right) {
    return ORDER(*(const int64_t *)left, *(const int64_t *)right);
}

/* Reorders the values. */
static int64_t median_of(int64_t *values, size_t count) {
    qsort(values, count, sizeof *values, by_size);
    return (int64_t)(((__int128)values[(count - 1) / 2] + values[count / 2]) / 2);
}

static int64_t distance(int64_t a, int64_t b) {
    uint64_t apart = a > b ? (uint64_t)a - (uint64_t)b : (uint64_t)b - (uint64_t)a;
    return apart > INT64_MAX ? INT64_MAX : (int64_t)apart;
}

static void compare_totals(struct peer_set *peer_set) {
    size_t count = peer_set->peers.count;
    struct spread_record spread = {0};
    int64_t *values = xcalloc(count, sizeof *values);
    for (size_t i = 0; i < count; i++) {
        values[i] = peer_set->peers.items[i].total;
        struct spread_record one = spread_of(0, values[i], i, 0);
        spread_join(&spread, &one);
    }
    peer_set->total = variation_of(&spread, count, (uint32_t)spread.holder);
    peer_set->median = median_of(values, count);
    for (size_t i = 0; i < count; i++) values[i] = distance(values[i], peer_set->median);
    double limit = fmax(OUTLIER_DEVIATIONS * (double)median_of(values, count),
                        OUTLIER_SHARE * fabs((double)peer_set->median));
    for (uint32_t i = 0; i < count; i++) {
        int64_t apart = distance(peer_set->peers.items[i].total, peer_set->median);
        if ((double)apart > limit) VEC_PUSH(peer_set->outliers, (struct ranked){i, apart});
    }
    ranking_sort(&peer_set->outliers);
    free(values);
}

/* A process group's spreads are taken once, with its first member. */
static bool add_group_spreads(struct comparison *comparison, const struct peer *peer,
                              struct spreads *spreads) {
    uint32_t id = process_of(comparison, peer)->process_group;
    const struct process_group *process_group =
        &comparison->selection->profile->process_groups.items[id];
    if (!comparison->whole_process_groups[id] || comparison->metric->hidden) return false;
    if (process_group->first_member != peer->process) return true;
    VEC_EACH(spread, process_group->spreads)
        if (spread->metric == comparison->metric->id) spreads_join(spreads, spread);
    return true;
}

static void add_source(struct comparison *comparison, const struct spread_source *source,
                       struct spreads *spreads) {
    spread_rows_read(&comparison->rows, source);
    spreads_add(spreads, comparison->metric, &comparison->rows);
}

static bool gather_processes(struct comparison *comparison, const struct peer_set *peer_set,
                             struct spreads *spreads) {
    const struct selection *selection = comparison->selection;
    VEC_EACH(peer, peer_set->peers) {
        struct spread_source source = {selection->profile, process_of(comparison, peer),
                                       selection->threads, false};
        if (!source.process->process_group)
            add_source(comparison, &source, spreads);
        else if (!add_group_spreads(comparison, peer, spreads))
            return false;
    }
    return true;
}

static bool gather_threads(struct comparison *comparison, const struct peer_set *peer_set,
                           struct spreads *spreads) {
    const struct profile *profile = comparison->selection->profile;
    const struct process *process = process_of(comparison, peer_set->peers.items);
    if (process->process_group) return false;
    bool *threads = xcalloc(profile->threads.count, sizeof *threads);
    VEC_EACH(peer, peer_set->peers) threads[peer->thread] = true;
    struct spread_source source = {profile, process, threads, true};
    add_source(comparison, &source, spreads);
    free(threads);
    return true;
}

static int by_excess(const void *left, const void *right) {
    const struct uneven_path *a = left;
    const struct uneven_path *b = right;
    int order = ORDER((double)b->variation.max - b->variation.mean,
                      (double)a->variation.max - a->variation.mean);
    return order ? order : ORDER(a->path, b->path);
}

static void compare_paths(struct comparison *comparison, struct peer_set *peer_set) {
    struct spreads spreads = {0};
    peer_set->has_paths = (peer_set->kind == PEERS_THREADS ? gather_threads : gather_processes)(
        comparison, peer_set, &spreads);
    size_t count = peer_set->peers.count;
    struct idmap holders = {0};
    for (uint32_t i = 0; i < count; i++)
        idmap_add(&holders, holder_key(comparison, peer_set, &peer_set->peers.items[i]), i);
    const bool *kept = comparison->selection->paths;
    VEC_EACH(spread, spreads.list) {
        uint32_t holder = idmap_find(&holders, spread->holder);
        bool differs = spread->count < count ? spread->max > 0 : spread->max != spread->min;
        if (peer_set->has_paths && differs && holder != IDMAP_NONE && (!kept || kept[spread->path]))
            VEC_PUSH(peer_set->paths,
                     (struct uneven_path){spread->path, variation_of(spread, count, holder)});
    }
    VEC_SORT(peer_set->paths, by_excess);
    idmap_free(&holders);
    spreads_free(&spreads);
}

static void group_processes(struct imbalance *imbalance, const struct comparison *comparison) {
    const struct selection *selection = comparison->selection;
    struct sums *totals = sums_gather(selection, &comparison->metric, 1, BY_PROCESS);
    imbalance->marks = sums_marks(totals, 0);
    struct idmap known = {0};
    for (uint32_t i = 0; i < selection->profile->processes.count; i++) {
        const struct process *process = &selection->profile->processes.items[i];
        if (!selection->processes[i] || process_marks(process, comparison->metric) & METRIC_UNKNOWN)
            continue;
        struct peer_set peer_set = {.kind =
                                        process->record.rank < 0 ? PEERS_PROCESSES : PEERS_RANKS,
                                    .program = process->program,
                                    .forked = process->record.flags & PROCESS_FORKED};
        uint64_t key =
            (uint64_t)(uintptr_t)peer_set.program << 2 | peer_set.kind << 1 | peer_set.forked;
        uint32_t id = idmap_add(&known, key, imbalance->peer_sets.count);
        if (id == imbalance->peer_sets.count) VEC_PUSH(imbalance->peer_sets, peer_set);
        struct peer peer = {i, process->first_thread, sums_value(totals, i, 0)};
        VEC_PUSH(imbalance->peer_sets.items[id].peers, peer);
    }
    idmap_free(&known);
    sums_free(totals);
}

/* The main thread has other work than its workers, so it is a peer only if there is just one. */
static void turn_to_threads(struct comparison *comparison, struct peer_set *peer_set) {
    const struct selection *selection = comparison->selection;
    uint32_t index = peer_set->peers.items[0].process;
    const struct process *process = &selection->profile->processes.items[index];
    if (!comparison->by_thread)
        comparison->by_thread = sums_gather(selection, &comparison->metric, 1, BY_THREAD);
    peer_set->kind = PEERS_THREADS;
    for (uint32_t unwanted = THREAD_GROUP | THREAD_MAIN;; unwanted = THREAD_GROUP) {
        peer_set->peers.count = 0;
        for (uint32_t id = process->first_thread;
             id < process->first_thread + process->thread_count; id++) {
            const struct thread_record *thread = &selection->profile->threads.items[id].record;
            if (selection->threads[id] && thread->members && !(thread->flags & unwanted))
                VEC_PUSH(peer_set->peers,
                         (struct peer){index, id, sums_value(comparison->by_thread, id, 0)});
        }
        if (peer_set->peers.count > 1 || unwanted == THREAD_GROUP) return;
    }
}

static int by_rank(const void *left, const void *right, void *comparison) {
    const struct peer *a = left;
    const struct peer *b = right;
    int order =
        ORDER(process_of(comparison, a)->record.rank, process_of(comparison, b)->record.rank);
    return order ? order : ORDER(a->thread, b->thread);
}

static int by_importance(const void *left, const void *right) {
    const struct peer_set *a = left;
    const struct peer_set *b = right;
    int order = ORDER(a->kind != PEERS_RANKS, b->kind != PEERS_RANKS);
    if (!order) order = ORDER(b->total.sum, a->total.sum);
    return order ? order : ORDER(a->peers.items[0].process, b->peers.items[0].process);
}

struct imbalance *imbalance_new(const struct selection *selection, const struct metric *metric) {
    struct imbalance *imbalance = xcalloc(1, sizeof *imbalance);
    struct comparison comparison = {selection, metric,
                                    .whole_process_groups = process_groups_whole(selection)};
    group_processes(imbalance, &comparison);
    size_t kept = 0;
    VEC_EACH(peer_set, imbalance->peer_sets) {
        if (peer_set->peers.count == 1) turn_to_threads(&comparison, peer_set);
        if (peer_set->peers.count < 2) {
            VEC_FREE(peer_set->peers);
            continue;
        }
        qsort_r(peer_set->peers.items, peer_set->peers.count, sizeof(struct peer), by_rank,
                &comparison);
        compare_totals(peer_set);
        compare_paths(&comparison, peer_set);
        imbalance->peer_sets.items[kept++] = *peer_set;
    }
    imbalance->peer_sets.count = kept;
    VEC_SORT(imbalance->peer_sets, by_importance);
    spread_rows_free(&comparison.rows);
    sums_free(comparison.by_thread);
    free(comparison.whole_process_groups);
    return imbalance;
}

void imbalance_free(struct imbalance *imbalance) {
    if (!imbalance) return;
    VEC_EACH(peer_set, imbalance->peer_sets) {
        VEC_FREE(peer_set->peers);
        VEC_FREE(peer_set->paths);
        VEC_FREE(peer_set->outliers);
    }
    VEC_FREE(imbalance->peer_sets);
    free(imbalance);
}

int64_t variation_rounded(double value) {
    return fabs(value) < 0x1p62 ? llround(value) : INT64_MAX;
}

const struct peer_set *imbalance_odd_ranks(const struct imbalance *imbalance) {
    const struct peer_set *first = imbalance->peer_sets.items;
    return imbalance->peer_sets.count && first->kind == PEERS_RANKS && first->outliers.count ? first
                                                                                             : NULL;
}

const char *peer_kind_name(enum peer_kind kind) {
    static const char *const names[] = {
        [PEERS_RANKS] = "ranks", [PEERS_PROCESSES] = "processes", [PEERS_THREADS] = "threads"};
    return names[kind];
}

char *peer_label(const struct profile *profile, const struct peer_set *peer_set, uint32_t peer) {
    const struct process *process = &profile->processes.items[peer_set->peers.items[peer].process];
    const struct thread *thread = &profile->threads.items[peer_set->peers.items[peer].thread];
    if (peer_set->kind == PEERS_THREADS)
        return text_format("thread %u %s", thread->record.tid, thread->name);
    if (peer_set->kind == PEERS_PROCESSES) return text_format("pid %u", process->record.pid);
    return text_format("rank %d%s%s", process->record.rank, *process->host ? " on " : "",
                       process->host);
}
