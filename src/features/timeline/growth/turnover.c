#include "features/timeline/growth/turnover.h"

#include <math.h>

#include "model/margin.h"

/* An allocator gives an older block's size rounded up, by at most the larger of these. */
#define ROUNDING_BYTES 24.0
#define ROUNDING_SHARE 0.2
/* Two rates that are read at slightly different times differ by less than this share. */
#define RATE_ERROR 0.05

struct turnover {
    const struct history *history;
    const struct older_frees_record *record;
    struct margin margin;
    double seconds; /* that the rates were taken over */
};

struct candidate {
    struct trend *trend;
    bool is_growing;
};
struct candidates {
    VEC(struct candidate) list;
    double rate;
};

/* Within a step, the bytes are taken to have been freed evenly. */
static int64_t freed_by(const struct series_record *series, int64_t time_ns) {
    double steps = (double)time_ns / (double)series->step_ns;
    double freed = 0;
    for (size_t i = 0; i < SERIES_POINTS && (double)i < steps; i++) {
        double after = (double)history_amount(series->points[i].highest - 1);
        if (after > freed) freed += (after - freed) * fmin(1, steps - (double)i);
    }
    return (int64_t)freed;
}

static double rate_of_frees(const struct turnover *turnover, size_t first, size_t count) {
    const struct series_record *series = &turnover->record->bytes;
    int64_t *times_ns = xcalloc(count, sizeof *times_ns);
    int64_t *left = xcalloc(count, sizeof *left);
    int64_t all = freed_by(series, INT64_MAX);
    for (size_t i = 0; i < count; i++) {
        times_ns[i] = history_moment(turnover->history, first + i);
        left[i] = history_amount((uint64_t)(all - freed_by(series, times_ns[i])));
    }
    double rate = trend_fall(&(struct readings){times_ns, left, count, false});
    free(times_ns);
    free(left);
    return rate;
}

/* Rounding can put a block in the next class, and any of the smallest in the third. */
static double freed_near(const struct turnover *turnover, uint32_t class) {
    double bytes = 0;
    for (uint32_t i = class; i < SIZE_CLASSES && (i <= class + 1 || i <= 2); i++)
        bytes += (double)turnover->record->class_bytes[i];
    return bytes;
}

/* Whether a good part of what the path holds has the sizes of the older blocks that were freed. */
static bool has_their_sizes(const struct turnover *turnover, uint32_t path) {
    const struct history *history = turnover->history;
    double held[SIZE_CLASSES] = {0};
    for (size_t i = 0; i < history->group->sites.count; i++) {
        const struct site *site = &history->group->sites.items[i];
        if (site->path == path && site->tag < SIZE_CLASSES)
            held[site->tag] +=
                (double)history_amount(history->site_allocated[i] - history->site_freed[i]) +
                (double)history_amount(history->site_peak[i]); /* it may all be freed at exit */
    }
    double all = 0;
    double matched = 0;
    for (uint32_t class = 0; class < SIZE_CLASSES; class ++) {
        all += held[class];
        matched += fmin(held[class], freed_near(turnover, class));
    }
    return matched > all / 8;
}

/* The slowest that could account for the whole excess, or else the fastest. NULL if none is left.
 */
static struct candidate *choose_growing(struct candidates *candidates, double excess) {
    struct candidate *best = NULL;
    VEC_EACH(each, candidates->list) {
        if (each->is_growing) continue;
        double rate = each->trend->bytes_per_second;
        double best_rate = best ? best->trend->bytes_per_second : 0;
        if (best_rate < excess ? rate > best_rate : rate >= excess && rate < best_rate) best = each;
    }
    return best;
}

/* What the candidates gain beyond `freed` bytes a second is growth, and the rest is not. */
static void deduct(const struct turnover *turnover, struct candidates *candidates, double freed) {
    double error = RATE_ERROR * freed;
    double bytes = fmin((candidates->rate + freed) * turnover->seconds, 0x1p62);
    error += (double)margin_of(&turnover->margin, (int64_t)bytes) / turnover->seconds;
    /* However noisy a sampled heap is, a few frees do not explain a large rise. */
    error = fmin(error, 2 * freed);
    struct candidate *chosen;
    for (double excess = candidates->rate - freed;
         excess > error && (chosen = choose_growing(candidates, excess - error));) {
        chosen->is_growing = true;
        chosen->trend->bytes_per_second = fmin(chosen->trend->bytes_per_second, excess);
        excess -= chosen->trend->bytes_per_second;
    }
    VEC_EACH(each, candidates->list)
        if (!each->is_growing) *each->trend = (struct trend){.held = each->trend->held};
}

static void add_candidate(struct candidates *candidates, struct trend *trend) {
    VEC_PUSH(candidates->list, (struct candidate){trend, false});
    candidates->rate += trend->bytes_per_second;
}

/* How much larger than was asked for the older blocks may have been counted. */
static double rounding_of(const struct process *process) {
    if (!(process->record.flags & PROCESS_ATTACHED)) return 1;
    double mean = (double)process->stats[COUNTER_OLDER_FREED_BYTES] /
                  fmax(1, (double)process->stats[COUNTER_OLDER_FREES]);
    return fmax(1 / (1 - ROUNDING_SHARE), mean / fmax(1, mean - ROUNDING_BYTES));
}

static const struct older_frees_record *find_record(const struct history *history,
                                                    const struct selection *selection) {
    size_t count;
    const struct older_frees_record *records =
        IMAGE_RECORDS(history->process->image, TABLE_OLDER_FREES, &count);
    for (size_t i = 0; history->group && i < count; i++)
        if (records[i].bytes.step_ns &&
            process_metric_group(selection->profile, history->process, records[i].bytes.group) ==
                history->group)
            return &records[i];
    return NULL;
}

void turnover_deduct(const struct history *history, const struct selection *selection,
                     size_t first_moment, size_t end_moment, struct growth_row *rows,
                     size_t count) {
    struct turnover turnover = {.history = history, .record = find_record(history, selection)};
    double freed =
        turnover.record ? rate_of_frees(&turnover, first_moment, end_moment - first_moment) : 0;
    if (freed <= 0) return;
    turnover.margin = margin_for(selection, selection_metric(selection, "alloc_bytes"));
    turnover.seconds =
        (double)(history_moment(history, end_moment - 1) - history_moment(history, first_moment)) /
        2e9;

    struct candidates alike = {0};
    struct candidates unlike = {0};
    for (size_t i = 0; i < count; i++) {
        if (!rows[i].trend.is_growing) continue;
        if (has_their_sizes(&turnover, rows[i].path))
            add_candidate(&alike, &rows[i].trend);
        else if (rows[i].trend.bytes_per_second > freed / 10)
            add_candidate(&unlike, &rows[i].trend);
    }
    /* A cache's new entries may have other sizes than its old ones. */
    double left = freed - alike.rate * rounding_of(history->process);
    deduct(&turnover, &alike, freed);
    if (left > freed / 2) deduct(&turnover, &unlike, left);
    VEC_FREE(alike.list);
    VEC_FREE(unlike.list);
}
