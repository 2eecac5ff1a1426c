#include "runtime/sources/heap/heap.h"

#include "runtime/core/control.h"
#include "runtime/core/guard.h"
#include "runtime/os/space.h"
#include "runtime/profile/storage.h"
#include "runtime/sources/heap/heap_metrics.h"
#include "runtime/sources/heap/lifetimes/lifetimes.h"
#include "runtime/sources/heap/older_blocks.h"
#include "runtime/sources/heap/sampling.h"
#include "runtime/sources/heap/unseen.h"
#include "runtime/sources/watch.h"
#include "runtime/util/text.h"

_Static_assert(sizeof(struct heap_context) <= sizeof((struct thread_context *)0)->inline_source &&
                   sizeof(struct heap_context_rest) <=
                       sizeof((struct thread_context *)0)->inline_source_rest,
               "fits in the thread context");

#define LONGEST_PERIOD ((uint64_t)1 << 32)

#define TELL_ANALYSES(callback, ...)                                                         \
    for (const struct heap_analysis *const *analysis = heap_analyses; *analysis; analysis++) \
        if ((*analysis)->callback) (*analysis)->callback(__VA_ARGS__)

struct heap heap;
static uint64_t period;
static bool malloc_is_hidden;

static bool claim(const char *event, const char *text) {
    if (strcmp(event, "MEMLEAK") != 0) return false;
    period = text_read_number(&text, 10);
    static const char units[] = "kKmMgG";
    const char *unit = text[0] && period <= LONGEST_PERIOD ? strchr(units, text[0]) : NULL;
    if (unit) period <<= 10 * ((unit - units) / 2 + 1);
    text += unit != NULL;
    return !text[0] && period <= LONGEST_PERIOD;
}

/* Lets calls take whichever fast path is right for how the heap is being recorded. */
static void choose_paths(void) {
    bool sees_each_call = heap.calls_are_observed || heap.hidden_warning;
    fast_path_open(heap.group && !sees_each_call && !sampling_is_on() && !control_is_paused());
    sampling.watched_callers =
        sampling_is_on() && !sees_each_call ? heap.loader : (struct address_range){0, UINTPTR_MAX};
}

void heap_observe(struct heap_observer *observer) {
    for (const struct heap_observer *other = heap.observers; other; other = other->next)
        if (other == observer) return;
    observer->next = heap.observers;
    STORE_RELEASE(heap.observers, observer);
    heap.calls_are_observed |= observer->before || observer->after;
    sampling_countdown = 0;
    if (heap.group) choose_paths();
}

void heap_stop_observing(struct heap_observer *observer) {
    bool observed = false;
    for (struct heap_observer **link = &heap.observers; *link;) {
        if (*link == observer) {
            STORE_RELEASE(*link, observer->next);
        } else {
            observed |= (*link)->before || (*link)->after;
            link = &(*link)->next;
        }
    }
    heap.calls_are_observed = observed;
    choose_paths();
}

bool heap_sees_every_block(void) {
    return heap.group && !sampling_is_on() && !control_was_ever_paused() &&
           !os_runtime_came_late() &&
           !(group_at(heap.group)->metrics[0]->flags & METRIC_INCOMPLETE);
}

bool heap_has_unseen_allocator(void) { return unseen_any() || LOAD_RELAXED(heap.hidden_warning); }

/* Stated now and withdrawn later, so that it is there however the program ends. */
static void warn_that_malloc_is_hidden(void) {
    heap.hidden_warning = storage_note(
        NOTE_WARNING, "the program has its own malloc, whose blocks cairn cannot see; link it with "
                      "its allocator as a shared library, or with the system's");
    group_mark(heap.group, METRIC_INCOMPLETE, true);
}

void heap_malloc_is_visible(void) {
    struct note_record *warning = __atomic_exchange_n(&heap.hidden_warning, NULL, __ATOMIC_RELAXED);
    if (!warning) return;
    STORE_RELAXED(warning->text, 0);
    group_mark(heap.group, METRIC_INCOMPLETE, unseen_any());
    malloc_is_hidden = false;
    choose_paths();
}

static void find_allocator(void) {
    uintptr_t next_malloc = (uintptr_t)os_next_function("malloc");
    watch_malloc();
    heap.loader = os_loader_extent();
    heap.allocator = os_module_extent(next_malloc);
    heap.allocator_is_system = os_module_at(next_malloc) == os_system_library();
    heap.has_chunks = heap.allocator_is_system && os_system_heap_has_chunks();
    blocks_start(heap.has_chunks);
    malloc_is_hidden = os_module_hiding("malloc") != NULL;
    watch_allocator_extras(malloc_is_hidden);
}

static void process_start(bool forked) {
    static const struct cairn_metric samples = {"heap_samples", "allocations sampled",
                                                .flags = CAIRN_COUNTS_SAMPLES | CAIRN_HIDDEN};
    if (!forked) find_allocator();
    heap.hidden_warning = NULL;
    heap.group = heap_metrics_declare("MEMLEAK", NULL, &heap.gauge);
    if (!heap.group) return;
    TELL_ANALYSES(declare);
    older_start();
    sampling_start(period, forked);
    if (sampling_is_on()) {
        heap_metrics_mark_sampled(heap.group, period);
        heap.sample_group = cairn_declare("MEMLEAK", &samples, 1);
    }
    lifetimes_start();
    if (!forked && !malloc_is_hidden && os_module_hiding("_Znwm"))
        storage_note(NOTE_REMARK, "the program has its own operator new, whose blocks count only "
                                  "where it calls malloc; describe a pool of its own with cairn.h");
    if (malloc_is_hidden) warn_that_malloc_is_hidden();
    if (forked) unseen_after_fork();
    TELL_ANALYSES(start, forked);
    choose_paths();
}

static void for_each_context(void (*action)(struct gauge *gauge, struct thread_delta *delta)) {
    struct thread *thread = this_thread.thread;
    if (!heap.group) return;
    action(&heap.gauge, &heap_context(&thread->tc)->delta);
    for (struct thread_context *tc = thread->signal_context; tc; tc = tc->deeper)
        action(&heap.gauge, &heap_context(tc)->delta);
}

static void renew_delta(struct gauge *gauge, struct thread_delta *delta) {
    gauge_leave(gauge, delta); /* the thread context's last thread may have died unannounced */
    delta->state = DELTA_NEW;
}

static void thread_start(void) {
    for_each_context(renew_delta);
    lifetimes_renew(&this_thread.thread->tc);
    heap_context(&this_thread.thread->tc)->last.address = 0;
    struct last_block *in_pools = heap_context_rest(&this_thread.thread->tc)->last_in_pools;
    if (in_pools) memset(in_pools, 0, MAX_POOLS * sizeof *in_pools);
}

static void thread_end(void) { for_each_context(gauge_leave); }
static void publish(void) { for_each_context(gauge_publish); }

static void process_end(void) {
    publish();
    if (!heap.group) return;
    TELL_ANALYSES(end);
}

const struct cairn_source heap_source = {
    .version = CAIRN_SOURCE_VERSION,
    .flags = CAIRN_SOURCE_EARLY,
    .claim = claim,
    .process_start = process_start,
    .process_end = process_end,
    .pause = choose_paths,
    .resume = choose_paths,
    .before_load = watch_libc_allocator,
    .thread_start = thread_start,
    .thread_end = thread_end,
    .before_thread_create = publish,
};
