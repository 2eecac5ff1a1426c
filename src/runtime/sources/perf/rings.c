#include "runtime/sources/perf/rings.h"

#include <errno.h>

#include "runtime/base/counters.h"
#include "runtime/core/registry.h"
#include "runtime/core/threads.h"
#include "runtime/os/perf.h"
#include "runtime/profile/metrics.h"
#include "runtime/sources/time/interrupts.h"
#include "runtime/sources/time/timers.h"
#include "runtime/util/text.h"

enum { MAX_CHANNELS = 2 * MAX_PERF_EVENTS };

/* What one ring is opened for. A registered event has one or two. */
struct channel {
    struct cairn_perf_event event;
    const struct cairn_perf_event *owner;
    bool is_second, has_warned;
};

static struct {
    struct channel channels[MAX_CHANNELS];
    size_t count;
    bool is_abandoned;
} registered;

struct rings {
    struct os_ring rings[MAX_CHANNELS];
    bool is_started, is_collecting;
};

/* A sample as a handler gets it, with what cairn_perf_path needs behind it. */
struct delivery {
    struct cairn_perf_sample sample;
    const struct interruption *interruption; /* NULL for quiet events */
    cairn_context path;
    bool has_path;
};

static const struct cairn_source service;

static const struct cairn_perf_event *event_at(size_t index) {
    return &registered.channels[index].event;
}

static bool is_quiet(size_t index) { return event_at(index)->flags & CAIRN_PERF_KERNEL; }

cairn_context cairn_perf_path(const struct cairn_perf_sample *sample) {
    struct delivery *delivery = (struct delivery *)sample;
    if (!delivery->has_path) delivery->path = cairn_sample_signal(delivery->interruption->context);
    delivery->has_path = true;
    return delivery->path;
}

static void deliver(void *context, struct cairn_perf_sample *sample) {
    struct delivery *delivery = context;
    delivery->sample = *sample;
    delivery->sample.event = ((const struct channel *)sample->event)->owner;
    delivery->sample.is_cairns =
        delivery->interruption &&
        (delivery->interruption->is_in_cairn || interrupts_is_cairns_code(sample->instruction));
    for (size_t i = 0; i < registered.count; i++) {
        const struct cairn_perf_event *event = registered.channels[i].owner;
        if (!registered.channels[i].is_second &&
            (event == delivery->sample.event || event->flags & CAIRN_PERF_ALL_SAMPLES))
            event->handler(event, &delivery->sample);
    }
}

void cairn_perf_explain(const struct cairn_perf_event *event, int failure) {
    char buffer[320];
    struct text warning = text_in(buffer, sizeof buffer);
    text_add(&warning, "the perf event for ");
    text_add_bytes(&warning, event->name, strnlen(event->name, 100));
    text_add(&warning, " could not be opened: ");
    text_add(&warning, os_ring_advice(event, failure));
    cairn_note(CAIRN_WARNING, buffer);
}

/* Marks the event's own group, and those of the handlers that get every event's samples. */
static void mark_incomplete(size_t index) {
    for (size_t i = 0; i < registered.count; i++) {
        const struct cairn_perf_event *event = event_at(i);
        if (event->group && (i == index || event->flags & CAIRN_PERF_ALL_SAMPLES))
            group_mark(event->group, METRIC_INCOMPLETE, true);
    }
}

static void report_failure(size_t index, int failure) {
    mark_incomplete(index);
    if (!__atomic_exchange_n(
            &registered.channels[index - registered.channels[index].is_second].has_warned, true,
            __ATOMIC_RELAXED))
        cairn_perf_explain(event_at(index), failure);
}

/* The new ring is opened first: the kernel is slow to start a system's only event. */
static void renew(struct os_ring *ring, size_t index) {
    if (!ring->memory || ring->taken < ring->allowance / 2) return;
    bool has_stopped = ring->taken >= ring->allowance;
    struct os_ring fresh;
    int failure = os_ring_open(&fresh, event_at(index));
    if (failure && !has_stopped) return;
    if (failure) report_failure(index, failure);
    if (has_stopped) mark_incomplete(index);
    os_ring_close(ring);
    *ring = fresh;
}

static void count_lost(size_t index, uint64_t lost) {
    if (!lost || cairn_paused()) return;
    counter_add(COUNTER_DROPPED_PERF, lost);
    mark_incomplete(index);
}

static void on_interrupt(const struct interruption *interruption) {
    struct rings *thread = cairn_thread_data(&service);
    struct delivery delivery = {.interruption = interruption};
    for (size_t i = 0; thread && i < registered.count; i++) {
        if (is_quiet(i) || cairn_paused()) continue;
        count_lost(i, os_ring_read(&thread->rings[i], event_at(i), deliver, &delivery));
    }
    /* What has come since was caused by this handler. But the kernel tells of a loss only with its
     * next sample. */
    for (size_t i = 0; thread && i < registered.count; i++) {
        if (is_quiet(i)) continue;
        count_lost(i, os_ring_skip(&thread->rings[i], event_at(i)));
        renew(&thread->rings[i], i);
    }
}

/* Events that count in the kernel raise no signal: their samples go to where the thread is now. */
static void collect_quiet(cairn_context path) {
    struct rings *thread = cairn_thread_data(&service);
    if (!thread || thread->is_collecting) return;
    thread->is_collecting = true;
    SIGNAL_FENCE();
    struct delivery delivery = {.path = path, .has_path = true};
    for (size_t i = 0; i < registered.count; i++) {
        const struct cairn_perf_event *event = event_at(i);
        if (!is_quiet(i)) continue;
        uint64_t lost =
            os_ring_read(&thread->rings[i], event, cairn_paused() ? NULL : deliver, &delivery);
        if (!lost || cairn_paused()) continue;
        if (event->flags & CAIRN_PERF_FREQUENCY)
            mark_incomplete(i);
        else /* they would have had the same path */
            deliver(&delivery,
                    &(struct cairn_perf_sample){.event = event, .weight = lost * event->period});
    }
    SIGNAL_FENCE();
    thread->is_collecting = false;
}

/* The handler must not find a ring half made. */
static int open_ring(struct os_ring *ring, const struct cairn_perf_event *event) {
    os_signal_mask mask = os_signals_block();
    int failure = event->period ? os_ring_open(ring, event) : 0;
    os_signals_restore(mask);
    return failure;
}

static void open_all(void) {
    struct rings *thread = cairn_thread_data(&service);
    if (!thread || LOAD_RELAXED(registered.is_abandoned)) return;
    thread->is_started = true;
    for (size_t i = 0; i < registered.count; i++) {
        int failure = thread->rings[i].memory ? 0 : open_ring(&thread->rings[i], event_at(i));
        if (failure) report_failure(i, failure);
    }
}

static void close_all(void) {
    struct rings *thread = cairn_thread_data(&service);
    for (size_t i = 0; thread && i < registered.count; i++) os_ring_close(&thread->rings[i]);
}

static void abandon(void) {
    STORE_RELAXED(registered.is_abandoned, true);
    for (size_t i = 0; i < registered.count; i++) {
        mark_incomplete(i);
        for (const struct thread *thread = threads_first(); thread; thread = thread->next) {
            const struct rings *rings = registry_thread_data(thread, &service);
            if (rings) os_ring_silence(&rings->rings[i]);
        }
    }
}

static void before_exec(void) {
    close_all();
    os_interrupts_discard();
}

static void process_start(bool forked) {
    if (forked) registered = (__typeof__(registered)){0};
}

static const struct cairn_source service = {
    .version = CAIRN_SOURCE_VERSION,
    .flags = CAIRN_SOURCE_EAGER_AFTER_FORK,
    .thread_data_size = sizeof(struct rings),
    .process_start = process_start,
    .thread_start = open_all,
    .thread_end = close_all,
    .before_exec = before_exec,
    .exec_failed = open_all,
};

static void add_channel(const struct cairn_perf_event *owner, uint64_t config, bool is_second) {
    struct channel *channel = &registered.channels[registered.count];
    *channel = (struct channel){*owner, owner, is_second, false};
    channel->event.config = config;
    STORE_RELEASE(registered.count, registered.count + 1);
}

/* The probe is closed last, for the same reason as in `renew`. */
int cairn_perf_register(const struct cairn_perf_event *event) {
    static const struct interrupt_listener listener = {.on[OS_INTERRUPT_PERF] = on_interrupt,
                                                       .abandon = abandon};
    if (!event->handler) return EINVAL;
    if (registered.count + 2 > MAX_CHANNELS) return ENOSPC;
    if (!interrupts_listen(&listener)) return EPERM;
    struct os_ring probe = {0};
    struct cairn_perf_event idle = *event;
    if (!(idle.flags & CAIRN_PERF_FREQUENCY) && idle.period) idle.period = INT32_MAX;
    uint64_t configs[2];
    size_t count = os_ring_configs(event, configs);
    idle.config = configs[0];
    int failure = open_ring(&probe, &idle);
    if (failure) return failure;
    if (event->flags & CAIRN_PERF_KERNEL) timers_observe_paths(collect_quiet);
    registry_add_service(&service);
    for (size_t i = 0; i < count; i++) add_channel(event, configs[i], i > 0);
    const struct rings *thread = cairn_thread_data(&service);
    if (thread && thread->is_started) open_all();
    os_ring_close(&probe);
    return 0;
}
