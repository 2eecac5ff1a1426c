#include "features/resident/outside.h"

#include <math.h>

#include "features/resident/resident.h"
#include "model/margin.h"
#include "model/sums.h"

enum {
    NOTABLE_OUTSIDE = 8 << 20,
    /* Large programs have several MiB of these without asking for any. */
    NOTABLE_STATIC_OR_STACKS = 16 << 20,
    /* What an allocator usually adds to the bytes requested, for the memory that the split could
     * not assign. A thread's arena may be on huge pages. */
    BLOCK_OVERHEAD = 32,
    THREAD_OVERHEAD = 4 << 20,
};

enum { PEAK_BYTES, PEAK_COUNT, COLUMNS };

/* Bounds on a process's heaps. They are doubles so that no profile can overflow them. */
struct bounds {
    double peak; /* of malloc's blocks with their overhead */
    double threads;
    double named; /* the peaks of the named heaps, which may lie in the program's mappings */
};

struct search {
    const struct selection *selection;
    struct sums *heaps; /* by process */
    struct margin margins[COLUMNS];
    struct bounds inherited; /* by a forked child, at most */
};

static double at_most(const struct search *search, size_t process, size_t column) {
    int64_t value = sums_value(search->heaps, process, column);
    const struct metric *metric = sums_metric(search->heaps, column);
    bool is_sampled = metric->period && metric->unit == UNIT_BYTES;
    return fmax(0, (double)value) +
           (is_sampled ? (double)margin_of(&search->margins[column], value) : 0);
}

static struct bounds own_bounds(const struct search *search, size_t index) {
    const struct profile *profile = search->selection->profile;
    const struct process *process = &profile->processes.items[index];
    struct bounds bounds = {.peak = at_most(search, index, PEAK_BYTES) +
                                    BLOCK_OVERHEAD * at_most(search, index, PEAK_COUNT)};
    for (uint32_t i = 0; i < process->thread_count; i++)
        bounds.threads += profile->threads.items[process->first_thread + i].record.members;
    for (uint32_t i = 0; i < process->group_count; i++) {
        const struct group_record *group = &profile->groups.items[process->first_group + i].record;
        if (group->heap) bounds.named += fmax(0, (double)group->peak);
    }
    return bounds;
}

static struct bounds bounds_of(const struct search *search, size_t index) {
    struct bounds own = own_bounds(search, index);
    const struct bounds *more = &search->inherited;
    if (!(search->selection->profile->processes.items[index].record.flags & PROCESS_FORKED))
        return own;
    return (struct bounds){own.peak + more->peak, own.threads + more->threads,
                           own.named + more->named};
}

static struct bounds largest_bounds(const struct search *search) {
    struct bounds most = {0};
    for (size_t i = 0; i < search->selection->profile->processes.count; i++) {
        struct bounds own = own_bounds(search, i);
        most = (struct bounds){fmax(most.peak, own.peak), fmax(most.threads, own.threads),
                               fmax(most.named, own.named)};
    }
    return most;
}

/* Of the anonymous memory that nobody was seen to map, the part that cannot be malloc's. */
static double surely_not_heap(const struct resident_split *split, double unowned, double heap,
                              const struct bounds *bounds, bool is_sampled) {
    double unfound = 0; /* of the heap */
    if (!(split->flags & RESIDENT_CAN_TRIM)) {
        /* Another allocator's regions are known by their live blocks, so empty ones are unowned. */
        unfound = (2 * bounds->peak + THREAD_OVERHEAD) * bounds->threads - heap;
    } else if (is_sampled || split->flags & RESIDENT_OUTSIDE) {
        /* glibc maps large blocks alone, and these were not all known. */
        unfound = bounds->peak - (double)split->lone_blocks;
    }
    return fmax(0, unowned - fmax(0, unfound));
}

static double if_notable(int64_t bytes) {
    return bytes >= NOTABLE_STATIC_OR_STACKS ? (double)bytes : 0;
}

static struct outside weigh(const struct resident_split *split, const struct bounds *bounds,
                            bool is_sampled) {
    const int64_t *parts = split->parts;
    double heap = (double)(parts[RESIDENT_LIVE_HEAP] + parts[RESIDENT_ALLOCATOR]);
    bool is_traced = split->flags & RESIDENT_TRACED;
    double mappings = fmax(0, (double)(parts[RESIDENT_MAPPINGS] - split->mapped_files));
    double traced = is_traced ? mappings : 0;
    double unowned = is_traced ? fmax(0, (double)split->remainder) : mappings;
    double sure = split->flags & RESIDENT_UNKNOWN_LIBC
                      ? 0
                      : surely_not_heap(split, unowned, heap, bounds, is_sampled);
    double found[OUTSIDE_PARTS] = {traced + sure, if_notable(parts[RESIDENT_STATIC]),
                                   if_notable(parts[RESIDENT_STACKS])};
    struct outside outside = {.anonymous = (int64_t)(heap + traced + unowned) +
                                           parts[RESIDENT_STATIC] + parts[RESIDENT_STACKS],
                              .is_lower_bound = sure != unowned || bounds->named > 0,
                              .time_ns = split->time_ns};
    double bytes = -bounds->named;
    for (enum outside_part part = 0; part < OUTSIDE_PARTS; part++) {
        bytes += found[part];
        if (found[part] > found[outside.part]) outside.part = part;
    }
    if (bytes >= NOTABLE_OUTSIDE && 2 * bytes > (double)outside.anonymous)
        outside.bytes = (int64_t)bytes;
    return outside;
}

static struct outside outside_of(const struct search *search, size_t index) {
    const struct process *process = &search->selection->profile->processes.items[index];
    const struct metric *heap = sums_metric(search->heaps, PEAK_BYTES);
    uint32_t marks = process_marks(process, heap);
    struct outside best = {0};
    /* Blocks from before an attach, or from a pause, look like the program's mappings. */
    if (marks & METRIC_UNKNOWN || process->record.flags & PROCESS_ATTACHED ||
        process->stats[COUNTER_PAUSES])
        return best;
    struct bounds bounds = bounds_of(search, index);
    struct resident_split splits[RESIDENT_MEASURED];
    resident_measured(process, splits);
    double peak = (double)process->record.resident_peak;
    for (const struct resident_split *split = splits; split < splits + COUNT_OF(splits); split++) {
        struct outside one = weigh(split, &bounds, marks & METRIC_ESTIMATED);
        double total = (double)split->total;
        one.moment = split->flags & RESIDENT_FINAL     ? OUTSIDE_AT_END
                     : peak > 0 && total >= 0.9 * peak ? OUTSIDE_AT_PEAK
                                                       : OUTSIDE_MIDWAY;
        bool is_prelude = one.moment == OUTSIDE_MIDWAY && total < peak / 4;
        if (!is_prelude && one.bytes > best.bytes + best.bytes / 10) best = one;
    }
    best.process = process;
    return best;
}

/* With bounds that are too low, and need no pass over the call paths. */
static bool may_have_any(const struct selection *selection) {
    SELECTION_EACH_PROCESS(process, selection) {
        struct resident_split splits[RESIDENT_MEASURED];
        resident_measured(process, splits);
        for (size_t n = 0; n < COUNT_OF(splits); n++)
            if (weigh(&splits[n], &(struct bounds){0}, false).bytes) return true;
    }
    return false;
}

struct outside outside_find(const struct selection *selection) {
    static const char *const names[COLUMNS] = {"peak_bytes", "peak_count"};
    struct outside most = {0};
    if (*selection->heap || selection_splits_processes(selection) || !may_have_any(selection))
        return most;
    const struct metric *metrics[COLUMNS];
    for (size_t i = 0; i < COLUMNS; i++)
        if (!(metrics[i] = selection_metric(selection, names[i]))) return most;

    struct selection all; /* a child's heap may be its parent's, selected or not */
    selection_init(&all, selection->profile);
    struct search search = {.selection = selection,
                            .heaps = sums_gather(&all, metrics, COLUMNS, BY_PROCESS)};
    for (size_t i = 0; i < COLUMNS; i++) search.margins[i] = margin_for(&all, metrics[i]);
    search.inherited = largest_bounds(&search);
    size_t processes = 0;
    for (size_t i = 0; i < selection->profile->processes.count; i++) {
        if (!selection->processes[i]) continue;
        struct outside one = outside_of(&search, i);
        processes += one.bytes > 0;
        if (one.bytes > most.bytes) most = one;
    }
    most.processes = processes;
    sums_free(search.heaps);
    selection_free(&all);
    return most;
}
