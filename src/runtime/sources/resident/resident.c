#include "runtime/sources/resident/resident.h"

#include "runtime/base/lock.h"
#include "runtime/core/process.h"
#include "runtime/core/registry.h"
#include "runtime/profile/storage.h"
#include "runtime/sources/heap/heap.h"
#include "runtime/sources/leaks/leaks.h"
#include "runtime/sources/resident/breakdown.h"
#include "runtime/sources/watch.h"

#define MILLISECOND UINT64_C(1000000)

enum {
    /* A breakdown is due once the size has grown by one part in so many. */
    STEP_BEFORE_RELEASE = 48,
    STEP_IN_BUDGET = 16,
    STEP_OVER_BUDGET = 3,
    SMALLEST_STEP = 256 << 10,
    /* Breakdowns are within budget while they take at most one part in so many of the time. */
    TIME_BUDGET = 30,
    NOTABLE_SIZE = 8 << 20,
    /* The same for quick ones. */
    QUICK_TIME_BUDGET = 200,
    RELEASED_BETWEEN_POLLS = 1 << 20,
    FREE_POLLS = 64,
};
static const uint64_t notable_time = 30 * MILLISECOND;
static const uint64_t between_polls = 5 * MILLISECOND;
static const uint64_t between_readings = 1000 * MILLISECOND;

enum { MAPPED_AT_END, MAPPED_AT_PEAK };

static const struct cairn_metric pinned_metrics[PINNED_COLUMNS] = {
    {"pinned_bytes", "free heap memory that these blocks keep resident", .unit = CAIRN_BYTES},
    {"pinned_count", "blocks that keep free memory resident", .unit = CAIRN_COUNT},
    {"pinning_bytes", "the size of the blocks that keep free memory resident", .unit = CAIRN_BYTES},
    {"trimmable_bytes", "pinned memory that malloc_trim would give back", .unit = CAIRN_BYTES},
};
static const struct cairn_metric mapped_metrics[] = {
    {"mapped_resident_bytes", "the program's mappings, as resident at the end",
     .unit = CAIRN_BYTES},
    {"mapped_resident_peak_bytes", "the program's mappings, as resident at the resident peak",
     .unit = CAIRN_BYTES},
};

static struct table records = TABLE(TABLE_BREAKDOWNS, 5);

static struct state {
    void (*on_measure)(bool is_final); /* NULL unless tracking */
    struct snapshot_metrics pinned, mapped;
    struct breakdown_record *slots[RESIDENT_AT_END + 1][2];
    uint32_t sequence;
    uint32_t pid;        /* unless tracking: whose records these are */
    uint32_t poll_count; /* and how often it has read its size */
    bool has_warned, has_finished;
    uint64_t peak;    /* the size at the last breakdown of the peak */
    uint64_t ceiling; /* when the size was last read */
    uint64_t next_poll, in_budget_from, next_reading;
} state;

/* Into the older of the moment's two records, so that a kill leaves one whole. */
static void store(struct breakdown_record record) {
    struct breakdown_record **slots = state.slots[record.moment];
    uint32_t id = 0;
    struct breakdown_record *slot = slots[1] ? slots[1] : table_append(&records, &id);
    if (!slot) return;
    slots[1] = slots[0];
    slots[0] = slot;
    STORE_RELEASE(slot->sequence, 0);
    RELEASE_FENCE();
    *slot = record;
    STORE_RELEASE(slot->sequence, ++state.sequence);
}

static bool take_breakdown(struct breakdown_record *record, struct snapshot_metrics *pinned,
                           uint64_t uncounted) {
    /* A child's gauge leaves out the blocks that it inherited. */
    bool needs_every_block = pinned || storage_process()->flags & PROCESS_FORKED;
    struct breakdown breakdown = {
        .sweep = {.every_block = needs_every_block && heap_sees_every_block(), .metrics = pinned},
        .uncounted = uncounted,
        .mappings = state.on_measure ? &state.mapped : NULL,
        .mappings_column = record->moment == RESIDENT_AT_PEAK ? MAPPED_AT_PEAK : MAPPED_AT_END};
    if (breakdown.mappings) snapshot_metrics_clear(&state.mapped, breakdown.mappings_column);
    if (!breakdown_take(&breakdown, record)) return false;
    store(*record);
    return true;
}

static void start_quick(void) {
    if (state.pid == os_process_id()) return;
    state = (struct state){.pid = os_process_id()};
    breakdown_start();
}

static void quick_at_end(void *unused) {
    (void)unused;
    start_quick();
    take_breakdown(&(struct breakdown_record){.moment = RESIDENT_AT_END, .flags = RESIDENT_FINAL},
                   NULL, 0);
}

/* A small and brief process is skipped, as the delay would be noticeable. */
static void quick_at_exit(void) {
    if (!state.on_measure &&
        (storage_process()->resident_peak >= NOTABLE_SIZE || storage_time_ns() >= notable_time))
        run_locked(quick_at_end, NULL);
}

static void on_heap_end(void) {
    if (!leaks_postpone(quick_at_exit)) quick_at_exit();
}

const struct heap_analysis resident_analysis = {.end = on_heap_end};

static void mark(const struct snapshot_metrics *metrics, uint32_t flags) {
    if (!metrics->group) return;
    group_mark(metrics->group, flags, true);
    group_mark(metrics->group, (METRIC_UNKNOWN | METRIC_INCOMPLETE) & ~flags, false);
}

void resident_track(const char *event, void (*on_measure)(bool is_final)) {
    state = (struct state){.on_measure = on_measure,
                           .next_reading = os_monotonic_ns() + between_readings};
    breakdown_start();
    snapshot_metrics_declare(&state.pinned, event, pinned_metrics, COUNT_OF(pinned_metrics));
    snapshot_metrics_declare(&state.mapped, event, mapped_metrics, COUNT_OF(mapped_metrics));
    mark(&state.pinned, METRIC_UNKNOWN);
    mark(&state.mapped, METRIC_UNKNOWN);
}

static void warn_of_no_smaps(void) {
    if (state.has_warned) return;
    state.has_warned = true;
    storage_note(NOTE_WARNING,
                 "/proc/thread-self/smaps could not be read, so resident memory is not "
                 "split and pinned_bytes is unknown; mount /proc, and leave the "
                 "program a free descriptor");
}

static void measure_peak(uint64_t size, uint64_t uncounted) {
    uint64_t start = os_monotonic_ns();
    STORE_RELAXED(state.peak, size);
    if (!take_breakdown(&(struct breakdown_record){.moment = RESIDENT_AT_PEAK}, NULL, uncounted))
        return;
    if (!state.has_finished) mark(&state.mapped, METRIC_INCOMPLETE);
    uint64_t now = os_monotonic_ns();
    STORE_RELAXED(state.in_budget_from, now + (now - start) * TIME_BUDGET);
}

/* Made again and again, so that a process that is killed, or is still running, has a recent one. */
static void measure(bool is_final) {
    uint64_t start = os_monotonic_ns();
    state.on_measure(is_final);
    for (unsigned column = 0; column < PINNED_COLUMNS; column++)
        snapshot_metrics_clear(&state.pinned, column);
    struct breakdown_record record = {.moment = RESIDENT_AT_END,
                                      .flags = is_final ? RESIDENT_FINAL : 0};
    bool is_taken = take_breakdown(&record, &state.pinned, 0);
    uint32_t marks = !is_taken ? METRIC_UNKNOWN : is_final ? 0 : METRIC_INCOMPLETE;
    mark(&state.mapped, marks);
    mark(&state.pinned, record.flags & RESIDENT_SWEPT ? marks : METRIC_UNKNOWN);
    if (!is_taken && is_final) warn_of_no_smaps();
    uint64_t now = os_monotonic_ns();
    STORE_RELAXED(state.next_reading,
                  now + larger(between_readings, (now - start) * 2 * TIME_BUDGET));
}

static uint64_t size_due(uint64_t step) {
    uint64_t peak = LOAD_RELAXED(state.peak);
    return peak + larger(peak / step, SMALLEST_STEP);
}

static void quick_at_peak(void *unused) {
    (void)unused;
    start_quick();
    uint64_t start = os_monotonic_ns();
    if (state.poll_count++ >= FREE_POLLS && start < state.next_poll) return;
    STORE_RELAXED(state.next_poll, start + between_polls);
    uint64_t size = os_resident_size();
    bool is_mostly_heap = LOAD_RELAXED(heap.gauge.published) > (int64_t)(size / 2);
    if (size < NOTABLE_SIZE || is_mostly_heap ||
        size < size_due(start >= state.in_budget_from ? STEP_IN_BUDGET : STEP_OVER_BUDGET))
        return;
    STORE_RELAXED(state.peak, size);
    take_breakdown(&(struct breakdown_record){.moment = RESIDENT_AT_PEAK}, NULL, 0);
    uint64_t now = os_monotonic_ns();
    state.in_budget_from = now + (now - start) * QUICK_TIME_BUDGET;
}

void resident_start_large_child(void) {
    if (process_is_unstarted_child() && heap.group && os_bytes_faulted() >= NOTABLE_SIZE &&
        cairn_enter())
        cairn_leave();
}

/* Nothing tells afterwards whether the pages of a peak were anonymous, or a file's. */
static void before_release(size_t size) {
    static size_t released;
    size_t total = LOAD_RELAXED(released) + size;
    STORE_RELAXED(released, total < RELEASED_BETWEEN_POLLS ? total : 0);
    if (total < RELEASED_BETWEEN_POLLS) return;
    uint64_t ceiling = os_resident_ceiling();
    if (ceiling < NOTABLE_SIZE) return;
    resident_start_large_child();
    if (!process_owns_profile() ||
        (LOAD_RELAXED(state.pid) == storage_process()->pid && ceiling < size_due(STEP_IN_BUDGET)) ||
        !cairn_enter())
        return;
    if (heap.group) run_locked(quick_at_peak, NULL);
    cairn_leave();
}

/* A child that only goes on to exec has its parent's memory. */
static void before_exec(void) {
    if (heap.group && !(storage_process()->flags & PROCESS_FORKED) &&
        os_resident_ceiling() >= NOTABLE_SIZE)
        run_locked(quick_at_peak, NULL);
}

void resident_watch_releases(void) {
    static const struct cairn_source service = {.version = CAIRN_SOURCE_VERSION,
                                                .before_exec = before_exec};
    if (state.on_measure || !heap.group) return;
    registry_add_service(&service);
    watch_releases(before_release);
}

struct size_poll {
    uint64_t step, ceiling, now, uncounted;
};

static void poll_size(void *argument) {
    const struct size_poll *poll = argument;
    if (poll->ceiling < size_due(poll->step)) return; /* another thread has just taken one */
    STORE_RELAXED(state.ceiling, poll->ceiling);
    STORE_RELAXED(state.next_poll, poll->now + between_polls);
    uint64_t size = os_resident_size();
    if (size >= size_due(poll->step)) measure_peak(size, poll->uncounted);
}

static void measure_if_due(void *now) {
    if (*(const uint64_t *)now >= state.next_reading && !state.has_finished) measure(false);
}

static void tick(uint64_t step, uint64_t now, uint64_t uncounted) {
    if (now >= LOAD_RELAXED(state.next_reading) && !LOAD_RELAXED(state.has_finished))
        run_locked(measure_if_due, &now);
    /* The ceiling stays high after a peak that was missed, or one from before an exec. */
    struct size_poll poll = {step, os_resident_ceiling(), now, uncounted};
    if (poll.ceiling >= size_due(step) && !LOAD_RELAXED(state.has_finished) &&
        (poll.ceiling > LOAD_RELAXED(state.ceiling) || now >= LOAD_RELAXED(state.next_poll)))
        run_locked(poll_size, &poll);
}

void resident_tick(uint64_t uncounted) {
    uint64_t now = os_monotonic_ns();
    tick(now >= LOAD_RELAXED(state.in_budget_from) ? STEP_IN_BUDGET : STEP_OVER_BUDGET, now,
         uncounted);
}

void resident_before_release(void) { tick(STEP_BEFORE_RELEASE, os_monotonic_ns(), 0); }

static void finish(void *unused) {
    (void)unused;
    uint64_t size = os_resident_size();
    if (size >= size_due(STEP_IN_BUDGET)) measure_peak(size, 0);
    measure(true);
    state.has_finished = true;
}

void resident_finish(void) { run_locked(finish, NULL); }

static void resume(void *unused) {
    (void)unused;
    state.has_finished = false;
    measure(false);
}

void resident_resume(void) { run_locked(resume, NULL); }
