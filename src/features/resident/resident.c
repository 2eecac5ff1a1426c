#include "features/resident/resident.h"

const struct resident_part_text resident_parts[RESIDENT_PARTS] = {
    [RESIDENT_LIVE_HEAP] = {"live_heap", "live heap blocks"},
    [RESIDENT_ALLOCATOR] = {"allocator", "held by the allocator"},
    [RESIDENT_MAPPINGS] = {"mappings", "the program's own mappings"},
    [RESIDENT_STACKS] = {"stacks", "stacks"},
    [RESIDENT_STATIC] = {"static", "static data"},
    [RESIDENT_FILES] = {"files", "code and other files"},
    [RESIDENT_CAIRN] = {"cairn", "cairn's own"},
};

/* A split that was taken at this share of the peak, in percent, stands for the peak. */
enum { NEAR_PEAK = 75, UNTRACED_NEAR_PEAK = 90 };
enum { FIRST_MAPPED_CLASS = 15 }; /* above 128 KiB */

/* No sum of such figures overflows. */
static int64_t plausible(uint64_t bytes) { return bytes >> 48 ? 0 : (int64_t)bytes; }

static void settle_remainder(struct resident_split *split) {
    split->remainder = split->total;
    for (size_t i = 0; i < RESIDENT_PARTS; i++) split->remainder -= split->parts[i];
}

/* What was left over may as well be stacks or heaps that were not recognised. */
static void doubt_mappings(struct resident_split *split) {
    if (split->flags & RESIDENT_UNKNOWN_LIBC) split->parts[RESIDENT_MAPPINGS] = 0;
    settle_remainder(split);
}

static struct resident_split read_split(const struct process *process, uint32_t table,
                                        enum resident_moment moment) {
    size_t count;
    const struct breakdown_record *records =
        image_table(process->image, table, sizeof *records, &count);
    const struct breakdown_record *latest = NULL;
    for (size_t i = 0; i < count; i++)
        if (records[i].moment == moment && records[i].sequence > (latest ? latest->sequence : 0))
            latest = &records[i];
    if (!latest || !plausible(latest->total)) return (struct resident_split){0};
    struct resident_split split = {.known = true,
                                   .estimated = latest->flags &
                                                (RESIDENT_HEAP_GUESS | RESIDENT_UNKNOWN_LIBC),
                                   .flags = latest->flags,
                                   .time_ns = (int64_t)(latest->time_ns & INT64_MAX),
                                   .total = plausible(latest->total),
                                   .seen = plausible(latest->total),
                                   .mapped_files = plausible(latest->mapped_files),
                                   .lone_blocks = plausible(latest->lone_blocks),
                                   .free = latest->free};
    for (size_t i = 0; i < RESIDENT_PARTS; i++) split.parts[i] = plausible(latest->parts[i]);
    settle_remainder(&split);
    return split;
}

void resident_measured(const struct process *process,
                       struct resident_split out[RESIDENT_MEASURED]) {
    out[0] = read_split(process, TABLE_BREAKDOWNS, RESIDENT_AT_END);
    out[1] = read_split(process, TABLE_BREAKDOWNS, RESIDENT_AT_PEAK);
    out[2] = read_split(process, TABLE_OUTSIDE_BREAKDOWN, RESIDENT_AT_PEAK);
    out[3] = read_split(process, TABLE_OUTSIDE_BREAKDOWN, RESIDENT_AT_END);
}

static int64_t heap_peak(const struct profile *profile, const struct process *process) {
    for (uint32_t i = 0; i < process->group_count; i++) {
        const struct group *group = &profile->groups.items[process->first_group + i];
        if (group->record.peak && !group->record.heap) return plausible(group->record.peak);
    }
    return 0;
}

static int64_t take(int64_t *left, int64_t wanted) {
    int64_t taken = wanted < *left ? wanted : *left;
    *left -= taken;
    return taken;
}

/* Nobody looked at the peak. The parts that rarely shrink are taken from another moment, and the
 * heap's own peak is taken to have come at the same time. */
static struct resident_split estimate_peak(const struct resident_split *other, int64_t total,
                                           int64_t heap) {
    static const enum resident_part steady[] = {RESIDENT_FILES, RESIDENT_STATIC, RESIDENT_STACKS,
                                                RESIDENT_CAIRN, RESIDENT_MAPPINGS};
    struct resident_split split = {.known = true, .estimated = true, .total = total, .seen = total};
    int64_t left = total;
    for (size_t i = 0; i < COUNT_OF(steady); i++)
        split.parts[steady[i]] = take(&left, other->parts[steady[i]]);
    int64_t live = split.parts[RESIDENT_LIVE_HEAP] = take(&left, heap);
    int64_t held = other->parts[RESIDENT_LIVE_HEAP] + other->parts[RESIDENT_ALLOCATOR] - live;
    split.parts[RESIDENT_ALLOCATOR] = take(&left, held > 0 ? held : 0);
    split.remainder = left;
    return split;
}

/* The bytes not freed, in blocks that glibc would map alone or in the others. */
static int64_t live_bytes(const struct profile *profile, const struct process *process,
                          bool large) {
    uint64_t live = 0;
    for (uint32_t i = 0; i < process->group_count; i++) {
        const struct group *group = &profile->groups.items[process->first_group + i];
        for (size_t c = 0; !group->record.heap && c < group->column_count; c++) {
            const char *name = profile->metrics.items[group->columns[c].metric].name;
            int sign = (strcmp(name, "alloc_bytes") == 0) - (strcmp(name, "freed_bytes") == 0);
            for (size_t site = 0; sign && site < group->sites.count; site++)
                if ((group->sites.items[site].tag >= FIRST_MAPPED_CLASS) == large)
                    live += (uint64_t)sign * group->columns[c].words[site];
        }
    }
    return plausible(live);
}

/* The launcher saw only areas, so the live blocks are put where the allocator would put them. */
static struct resident_split estimate_from_outside(const struct profile *profile,
                                                   const struct process *process) {
    struct resident_split split = read_split(process, TABLE_OUTSIDE_BREAKDOWN, RESIDENT_AT_END);
    if (!split.known || !heap_peak(profile, process)) return (struct resident_split){0};
    int64_t *parts = split.parts;
    int64_t large = live_bytes(profile, process, true);
    int64_t all = large + live_bytes(profile, process, false);
    int64_t live =
        take(&parts[RESIDENT_MAPPINGS], large > split.lone_blocks ? large - split.lone_blocks : 0);
    live += take(&parts[RESIDENT_ALLOCATOR], all - live);
    parts[RESIDENT_LIVE_HEAP] = live + take(&parts[RESIDENT_MAPPINGS], all - live);
    /* Another allocator's free memory looks just like the program's mappings. */
    if (!(split.flags & RESIDENT_CAN_TRIM)) parts[RESIDENT_MAPPINGS] = 0;
    split.estimated = true;
    doubt_mappings(&split);
    return split;
}

static struct resident_split read_end(const struct profile *profile,
                                      const struct process *process) {
    struct resident_split inside = read_split(process, TABLE_BREAKDOWNS, RESIDENT_AT_END);
    if (!(inside.flags & RESIDENT_TRACED)) doubt_mappings(&inside);
    if (inside.flags & RESIDENT_FINAL) return inside;
    struct resident_split outside = estimate_from_outside(profile, process);
    bool is_stale =
        outside.time_ns > inside.time_ns && llabs(outside.total - inside.total) > inside.total / 10;
    return is_stale ? outside : inside;
}

static bool is_near(const struct resident_split *split, int64_t peak) {
    int64_t share = split->flags & RESIDENT_TRACED ? NEAR_PEAK : UNTRACED_NEAR_PEAK;
    return split->known && split->total * 100 >= peak * share;
}

struct resident resident_of(const struct profile *profile, const struct process *process) {
    struct resident resident = {read_split(process, TABLE_BREAKDOWNS, RESIDENT_AT_PEAK),
                                read_end(profile, process)};
    int64_t peak = plausible(process->record.resident_peak);
    if (resident.peak.total > peak) peak = resident.peak.total;
    if (resident.end.total > peak) peak = resident.end.total;
    if (is_near(&resident.peak, peak)) {
        resident.peak.total = peak;
        settle_remainder(&resident.peak);
    } else if (peak) {
        resident.peak = estimate_peak(resident.end.known ? &resident.end : &resident.peak, peak,
                                      heap_peak(profile, process));
    }
    return resident;
}

static void add_split(struct resident_split *sum, const struct resident_split *split) {
    if (!split->known) return;
    if (!sum->known) {
        *sum = *split;
        return;
    }
    sum->estimated |= split->estimated;
    sum->flags =
        (sum->flags & split->flags) | ((sum->flags | split->flags) & RESIDENT_UNKNOWN_LIBC);
    sum->time_ns = 0;
    sum->seen = plausible(sum->seen + split->seen);
    sum->total = plausible(sum->total + split->total);
    for (size_t i = 0; i < RESIDENT_PARTS; i++)
        sum->parts[i] = plausible(sum->parts[i] + split->parts[i]);
    settle_remainder(sum);
    sum->free.pinned += split->free.pinned;
    sum->free.pinned_trimmable += split->free.pinned_trimmable;
    sum->free.loose += split->free.loose;
    sum->free.loose_trimmable += split->free.loose_trimmable;
}

/* A process counts once, whatever it execs: with its largest image's peak and its last one's end.
 * A copy of its parent that only went on to exec is no image of its own. */
static struct resident resident_through_execs(const struct selection *selection, size_t first,
                                              bool *done) {
    const struct profile *profile = selection->profile;
    struct resident all = {0};
    for (size_t i = first; !done[i] && selection->processes[i];) {
        const struct process *process = &profile->processes.items[i];
        done[i] = true;
        if (process->successor) i = process->successor;
        if (process->successor && selection->processes[i] && process->record.flags & PROCESS_FORKED)
            continue;
        struct resident one = resident_of(profile, process);
        if (one.peak.total > all.peak.total) all.peak = one.peak;
        all.end = one.end;
    }
    return all;
}

struct resident resident_sum(const struct selection *selection, size_t *count) {
    size_t images = selection->profile->processes.count;
    bool *done = xcalloc(images, sizeof *done);
    struct resident sum = {0};
    size_t found = 0;
    for (size_t i = 0; i < images; i++) {
        if (!selection->processes[i]) continue;
        struct resident one = resident_through_execs(selection, i, done);
        add_split(&sum.peak, &one.peak);
        add_split(&sum.end, &one.end);
        found += one.peak.known;
    }
    free(done);
    if (count) *count = found;
    return sum;
}
