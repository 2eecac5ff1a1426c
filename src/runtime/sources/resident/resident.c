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
    /* A look is due once the size has grown by one part in so many. */
    STEP_BEFORE_FALL = 48,
    STEP_AT_LEISURE = 16,
    STEP_IN_HASTE = 3,
    SMALLEST_STEP = 256 << 10,
    /* At leisure means that looking takes at most one part in so many of the time. */
    TIME_SHARE = 30,
    NOTABLE_SIZE = 8 << 20,
    /* In a run that does not watch. */
    GLANCE_TIME_SHARE = 200,
    RELEASED_BETWEEN_CHECKS = 1 << 20,
    FREE_SIZE_CHECKS = 64,
};
static const uint64_t notable_time = 30 * MILLISECOND;
static const uint64_t between_size_checks = 5 * MILLISECOND;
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

static struct watch {
    void (*settle)(bool is_final); /* NULL unless watching */
    struct snapshot_metrics pinned, mapped;
    struct breakdown_record *slots[RESIDENT_AT_END + 1][2];
    uint32_t sequence;
    uint32_t pid;         /* in a run that does not watch: whose records these are */
    uint32_t size_checks; /* and how many it has made */
    bool is_blind, has_finished;
    uint64_t peak;    /* the size at the last look at the peak */
    uint64_t ceiling; /* at the last check of the size */
    uint64_t next_size_check, next_at_leisure, next_reading;
} watch;

/* Into the older of the moment's two records, so that a kill leaves one whole. */
static void store(struct breakdown_record record) {
    struct breakdown_record **slots = watch.slots[record.moment];
    uint32_t id = 0;
    struct breakdown_record *slot = slots[1] ? slots[1] : table_append(&records, &id);
    if (!slot) return;
    slots[1] = slots[0];
    slots[0] = slot;
    STORE_RELEASE(slot->sequence, 0);
    RELEASE_FENCE();
    *slot = record;
    STORE_RELEASE(slot->sequence, ++watch.sequence);
}

static bool look(struct breakdown_record *record, struct snapshot_metrics *pinned,
                 uint64_t uncounted) {
    /* A child's level leaves out the blocks that it inherited. */
    bool needs_every_block = pinned || storage_process()->flags & PROCESS_FORKED;
    struct breakdown breakdown = {
        .sweep = {.every_block = needs_every_block && heap_sees_every_block(), .metrics = pinned},
        .uncounted = uncounted,
        .mappings = watch.settle ? &watch.mapped : NULL,
        .mappings_column = record->moment == RESIDENT_AT_PEAK ? MAPPED_AT_PEAK : MAPPED_AT_END};
    if (breakdown.mappings) snapshot_metrics_clear(&watch.mapped, breakdown.mappings_column);
    if (!breakdown_take(&breakdown, record)) return false;
    store(*record);
    return true;
}

static void begin_glances(void) {
    if (watch.pid == os_process_id()) return;
    watch = (struct watch){.pid = os_process_id()};
    breakdown_start();
}

static void glance(void *unused) {
    (void)unused;
    begin_glances();
    look(&(struct breakdown_record){.moment = RESIDENT_AT_END, .flags = RESIDENT_FINAL}, NULL, 0);
}

/* A process that is small and brief is spared, as it would notice the delay. */
static void glance_at_exit(void) {
    if (!watch.settle &&
        (storage_process()->resident_peak >= NOTABLE_SIZE || storage_time_ns() >= notable_time))
        run_locked(glance, NULL);
}

static void on_heap_end(void) {
    if (!leaks_postpone(glance_at_exit)) glance_at_exit();
}

const struct heap_analysis resident_analysis = {.end = on_heap_end};

static void mark(const struct snapshot_metrics *metrics, uint32_t flags) {
    if (!metrics->group) return;
    group_mark(metrics->group, flags, true);
    group_mark(metrics->group, (METRIC_UNKNOWN | METRIC_INCOMPLETE) & ~flags, false);
}

void resident_watch(const char *event, void (*settle)(bool is_final)) {
    watch = (struct watch){.settle = settle, .next_reading = os_monotonic_ns() + between_readings};
    breakdown_start();
    snapshot_metrics_declare(&watch.pinned, event, pinned_metrics, COUNT_OF(pinned_metrics));
    snapshot_metrics_declare(&watch.mapped, event, mapped_metrics, COUNT_OF(mapped_metrics));
    mark(&watch.pinned, METRIC_UNKNOWN);
    mark(&watch.mapped, METRIC_UNKNOWN);
}

static void go_blind(void) {
    if (watch.is_blind) return;
    watch.is_blind = true;
    storage_note(NOTE_WARNING,
                 "/proc/thread-self/smaps could not be read, so resident memory is not "
                 "split and pinned_bytes is unknown; mount /proc, and leave the "
                 "program a free descriptor");
}

static void look_at_peak(uint64_t size, uint64_t uncounted) {
    uint64_t start = os_monotonic_ns();
    STORE_RELAXED(watch.peak, size);
    if (!look(&(struct breakdown_record){.moment = RESIDENT_AT_PEAK}, NULL, uncounted)) return;
    if (!watch.has_finished) mark(&watch.mapped, METRIC_INCOMPLETE);
    uint64_t now = os_monotonic_ns();
    STORE_RELAXED(watch.next_at_leisure, now + (now - start) * TIME_SHARE);
}

/* Made again and again, so that a process that is killed, or is still running, has a recent one. */
static void measure(bool is_final) {
    uint64_t start = os_monotonic_ns();
    watch.settle(is_final);
    for (unsigned column = 0; column < PINNED_COLUMNS; column++)
        snapshot_metrics_clear(&watch.pinned, column);
    struct breakdown_record record = {.moment = RESIDENT_AT_END,
                                      .flags = is_final ? RESIDENT_FINAL : 0};
    bool has_looked = look(&record, &watch.pinned, 0);
    uint32_t marks = !has_looked ? METRIC_UNKNOWN : is_final ? 0 : METRIC_INCOMPLETE;
    mark(&watch.mapped, marks);
    mark(&watch.pinned, record.flags & RESIDENT_SWEPT ? marks : METRIC_UNKNOWN);
    if (!has_looked && is_final) go_blind();
    uint64_t now = os_monotonic_ns();
    STORE_RELAXED(watch.next_reading,
                  now + larger(between_readings, (now - start) * 2 * TIME_SHARE));
}

static uint64_t size_due(uint64_t step) {
    uint64_t peak = LOAD_RELAXED(watch.peak);
    return peak + larger(peak / step, SMALLEST_STEP);
}

static void glance_at_peak(void *unused) {
    (void)unused;
    begin_glances();
    uint64_t start = os_monotonic_ns();
    if (watch.size_checks++ >= FREE_SIZE_CHECKS && start < watch.next_size_check) return;
    STORE_RELAXED(watch.next_size_check, start + between_size_checks);
    uint64_t size = os_resident_size();
    bool is_mostly_heap = LOAD_RELAXED(heap.gauge.published) > (int64_t)(size / 2);
    if (size < NOTABLE_SIZE || is_mostly_heap ||
        size < size_due(start >= watch.next_at_leisure ? STEP_AT_LEISURE : STEP_IN_HASTE))
        return;
    STORE_RELAXED(watch.peak, size);
    look(&(struct breakdown_record){.moment = RESIDENT_AT_PEAK}, NULL, 0);
    uint64_t now = os_monotonic_ns();
    watch.next_at_leisure = now + (now - start) * GLANCE_TIME_SHARE;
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
    STORE_RELAXED(released, total < RELEASED_BETWEEN_CHECKS ? total : 0);
    if (total < RELEASED_BETWEEN_CHECKS) return;
    uint64_t ceiling = os_resident_ceiling();
    if (ceiling < NOTABLE_SIZE) return;
    resident_start_large_child();
    if (!process_owns_profile() ||
        (LOAD_RELAXED(watch.pid) == storage_process()->pid &&
         ceiling < size_due(STEP_AT_LEISURE)) ||
        !cairn_enter())
        return;
    if (heap.group) run_locked(glance_at_peak, NULL);
    cairn_leave();
}

/* A child that only goes on to exec has its parent's memory. */
static void before_exec(void) {
    if (heap.group && !(storage_process()->flags & PROCESS_FORKED) &&
        os_resident_ceiling() >= NOTABLE_SIZE)
        run_locked(glance_at_peak, NULL);
}

void resident_glance_at_peaks(void) {
    static const struct cairn_source service = {.version = CAIRN_SOURCE_VERSION,
                                                .before_exec = before_exec};
    if (watch.settle || !heap.group) return;
    registry_adopt(&service);
    watch_releases(before_release);
}

struct size_check {
    uint64_t step, ceiling, now, uncounted;
};

static void check_size(void *argument) {
    const struct size_check *check = argument;
    if (check->ceiling < size_due(check->step)) return; /* another thread has just looked */
    STORE_RELAXED(watch.ceiling, check->ceiling);
    STORE_RELAXED(watch.next_size_check, check->now + between_size_checks);
    uint64_t size = os_resident_size();
    if (size >= size_due(check->step)) look_at_peak(size, check->uncounted);
}

static void measure_if_due(void *now) {
    if (*(const uint64_t *)now >= watch.next_reading && !watch.has_finished) measure(false);
}

static void tick(uint64_t step, uint64_t now, uint64_t uncounted) {
    if (now >= LOAD_RELAXED(watch.next_reading) && !LOAD_RELAXED(watch.has_finished))
        run_locked(measure_if_due, &now);
    /* The ceiling stays high after a peak that was missed, or one from before an exec. */
    struct size_check check = {step, os_resident_ceiling(), now, uncounted};
    if (check.ceiling >= size_due(step) && !LOAD_RELAXED(watch.has_finished) &&
        (check.ceiling > LOAD_RELAXED(watch.ceiling) || now >= LOAD_RELAXED(watch.next_size_check)))
        run_locked(check_size, &check);
}

void resident_tick(uint64_t uncounted) {
    uint64_t now = os_monotonic_ns();
    tick(now >= LOAD_RELAXED(watch.next_at_leisure) ? STEP_AT_LEISURE : STEP_IN_HASTE, now,
         uncounted);
}

void resident_before_fall(void) { tick(STEP_BEFORE_FALL, os_monotonic_ns(), 0); }

static void finish(void *unused) {
    (void)unused;
    uint64_t size = os_resident_size();
    if (size >= size_due(STEP_AT_LEISURE)) look_at_peak(size, 0);
    measure(true);
    watch.has_finished = true;
}

void resident_finish(void) { run_locked(finish, NULL); }

static void go_on(void *unused) {
    (void)unused;
    watch.has_finished = false;
    measure(false);
}

void resident_go_on(void) { run_locked(go_on, NULL); }
