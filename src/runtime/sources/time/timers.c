#include "runtime/sources/time/timers.h"

#include "format/events.h"
#include "format/timers.h"
#include "runtime/core/guard.h"
#include "runtime/core/process.h"
#include "runtime/core/registry.h"
#include "runtime/core/samples.h"
#include "runtime/core/trace.h"
#include "runtime/profile/storage.h"
#include "runtime/sources/time/interrupts.h"
#include "runtime/sources/time/system_time.h"
#include "runtime/sources/time/task_clock.h"
#include "runtime/sources/watch.h"
#include "runtime/util/text.h"

/* More than this before cairn began was some other program's, which has since made an exec. */
enum { LONGEST_START_NS = 1000000000 };
enum { AT_ONCE_NS = 10000 }; /* a timer this short fires at the next tick */

#define LONGEST_KERNEL_TICK_NS INT64_C(10000000)

static struct time_event {
    const char *name;
    struct cairn_metric metric;
    bool is_on;
} events[] = {
    [TIME_CPU] = {"CPUTIME", .metric = {"cpu_time", .description = "time on a processor"}},
    [TIME_REAL] = {"REALTIME",
                   .metric = {"real_time", .description = "wall-clock time, summed over threads"}},
    [TIME_BLOCKED] = {"BLOCKTIME",
                      .metric = {"block_time", .description = "time off the processor"}},
};

static uint64_t period_ns, clock_period_ns; /* 0 if there are no timers, or no task clocks */
static void (*path_observer)(cairn_context path);

/* Who may use an account. Nobody waits for one: time that is not charged now is charged later. */
enum holder { CLOSED, NOBODY, ITS_THREAD };

struct timed_thread {
    struct account account;
    struct system_time system;
    struct task_clock clock;
    uint64_t samples_in_cairn;
    int timer;
    uint32_t holder;
};

/* These let most calls skip their hook's work, when only their system time is wanted. */
enum { CALLS_TO_SKIP = 64 };
static __thread uint8_t calls_to_skip;
static __thread bool is_measuring_call;

static struct timed_thread *take_from(const struct thread *thread, uint32_t from, enum holder to) {
    struct timed_thread *timed = registry_thread_data(thread, &time_source);
    return timed && COMPARE_SWAP(timed->holder, from, to) ? timed : NULL;
}

/* On its first thread context, a thread finds its account held only if a handler jumped out of
 * cairn. */
static struct timed_thread *take(void) {
    struct timed_thread *timed = take_from(this_thread.thread, NOBODY, ITS_THREAD);
    if (timed || this_thread.guard_word & GUARD_SIGNAL_CONTEXT) return timed;
    return take_from(this_thread.thread, ITS_THREAD, ITS_THREAD);
}

static void put_back(struct timed_thread *timed) { STORE_RELEASE(timed->holder, NOBODY); }

/* With a task clock, the timer is to fire at every tick: only then do the thread's ticks in the
 * kernel tell where the last one was. */
static void set_clock(struct timed_thread *timed, bool has_clock) {
    timed->system.period = has_clock ? (int64_t)clock_period_ns : 0;
    if (timed->timer >= 0)
        os_cpu_timer_set(timed->timer, AT_ONCE_NS, has_clock ? AT_ONCE_NS : period_ns);
}

static void review_clock(struct timed_thread *timed) {
    bool has_clock = clock_period_ns && task_clock_review(&timed->clock);
    if (period_ns && has_clock != (timed->system.period != 0)) set_clock(timed, has_clock);
}

static void charge_sample(struct timed_thread *timed, const struct interruption *interruption,
                          int64_t cpu) {
    cairn_context own = interrupts_cairn_path();
    cairn_context path =
        interruption->is_in_cairn ? own : cairn_sample_signal(interruption->context);
    account_sample(&timed->account, guard_context(), path, cpu);
    if (path != own) timed->account.last_path = path;
    if (path_observer && path != own) path_observer(path);
}

static void on_pause_sample(struct timed_thread *timed) {
    account_flush(&timed->account, guard_context(), NULL); /* from before the pause */
    if (path_observer) path_observer(CAIRN_NO_CONTEXT);
    system_time_restart(&timed->system, &timed->account);
}

/* A thread's first tick is a sample in any case, so that a short thread has a chance of one. */
static void on_tick(const struct interruption *interruption) {
    struct timed_thread *timed = take();
    if (!timed) return;
    struct account *account = &timed->account;
    account_catch_up(account, guard_context(), interruption->sp);
    if (cairn_paused()) {
        on_pause_sample(timed);
    } else {
        int64_t cpu =
            system_time_at_tick(&timed->system, account, guard_context(), interruption->sp);
        bool is_first = account->last_path == CAIRN_ROOT && !interruption->is_in_cairn;
        if (cpu || is_first || !timed->system.period) charge_sample(timed, interruption, cpu);
        if (cpu && !interruption->is_in_cairn) account->last_system_path = account->last_path;
    }
    review_clock(timed);
    account_overhead(account, guard_context(), interrupts_cairn_path());
    put_back(timed);
}

static void on_perf_signal(const struct interruption *interruption) {
    struct timed_thread *timed = cairn_thread_data(&time_source);
    uint64_t count = timed ? task_clock_take(&timed->clock) : 0;
    if (!count) return;
    struct account *account = &timed->account;
    bool is_taken = take() != NULL;
    if (is_taken) {
        account_catch_up(account, guard_context(), interruption->sp);
        if (cairn_paused())
            on_pause_sample(timed);
        else
            charge_sample(timed, interruption,
                          system_time_at_samples(&timed->system, account, guard_context(),
                                                 interruption->sp, count));
    } else {
        timed->samples_in_cairn += count;
    }
    task_clock_take(&timed->clock); /* those of this handler */
    if (!is_taken) return;
    review_clock(timed);
    account_overhead(account, guard_context(), interrupts_cairn_path());
    put_back(timed);
}

static cairn_context path_into(struct thread_context *tc, const struct libc_call *call) {
    cairn_context path = sample_path(tc, &call->caller);
    const struct code_frame *callee = code_frame_at(&tc->walker.machine, call->function, false);
    return callee ? cairn_extend(path, callee->id) : path;
}

static bool follows_waits(void) { return accounting.counts_waits || path_observer; }

/* Samples that came while a hook held the account would otherwise pass for system time. */
static void charge_samples_in_cairn(struct timed_thread *timed, struct thread_context *tc) {
    if (LIKELY(!LOAD_RELAXED(timed->samples_in_cairn))) return;
    uint64_t count = __atomic_exchange_n(&timed->samples_in_cairn, 0, __ATOMIC_RELAXED);
    if (!timed->system.period || cairn_paused()) return;
    account_measure(&timed->account);
    account_charge(tc, interrupts_cairn_path(),
                   system_time_at_samples(&timed->system, &timed->account, tc, UINTPTR_MAX, count),
                   0);
}

static void begin_measured_call(struct timed_thread *timed, const struct libc_call *call) {
    /* A clock that a child of vfork opened would go on signalling it after its exec. */
    if (timed->clock.is_resting && process_owns_profile()) review_clock(timed);
    is_measuring_call = timed->system.period != 0;
    bool measures_next = is_measuring_call &&
                         system_time_begin_call(&timed->system, &timed->account, call->caller.sp);
    calls_to_skip = measures_next ? 0 : CALLS_TO_SKIP;
}

static void on_wait_begin(const struct libc_call *call) {
    bool skips = calls_to_skip > 0;
    calls_to_skip -= skips;
    if (skips && !follows_waits()) return;
    struct thread_context *tc = guard_enter(call->caller.sp);
    if (!tc) return;
    struct timed_thread *timed = take();
    if (timed) {
        if (follows_waits()) {
            cairn_context path = path_into(tc, call);
            trace_add(TRACE_WAIT, path);
            account_begin_wait(&timed->account, tc, path, call->caller.sp);
        }
        if (!skips) begin_measured_call(timed, call);
        charge_samples_in_cairn(timed, tc);
        put_back(timed);
    }
    guard_leave(tc);
}

static void end_wait(struct timed_thread *timed, struct thread_context *tc,
                     const struct libc_call *call) {
    if (timed->account.wait.sp != call->caller.sp)
        account_resume_wait(&timed->account, tc, path_into(tc, call), call->caller.sp);
    account_end_wait(&timed->account, tc);
    trace_add(TRACE_WAIT_END, CAIRN_ROOT);
    if (path_observer) path_observer(timed->account.wait.path);
}

static void end_measured_call(struct timed_thread *timed, struct thread_context *tc,
                              const struct libc_call *call) {
    is_measuring_call = false;
    if (!timed->system.period || cairn_paused()) return;
    int64_t cpu = system_time_end_call(&timed->system, &timed->account, call->caller.sp);
    if (!cpu) return;
    timed->account.last_path = path_into(tc, call);
    trace_add(TRACE_SAMPLE, timed->account.last_path);
    account_sample(&timed->account, tc, timed->account.last_path, cpu);
}

static void on_wait_end(const struct libc_call *call) {
    if (!is_measuring_call && !follows_waits()) return;
    struct thread_context *tc = guard_enter(call->caller.sp);
    if (!tc) return;
    struct timed_thread *timed = take();
    if (timed) {
        if (follows_waits()) end_wait(timed, tc, call);
        charge_samples_in_cairn(timed, tc);
        if (is_measuring_call) end_measured_call(timed, tc, call);
        charge_samples_in_cairn(timed, tc);
        put_back(timed);
    }
    guard_leave(tc);
}

static void start_watching_waits(void) {
    static const struct wait_watcher watcher = {on_wait_begin, on_wait_end};
    if (!watch_waits(&watcher) && follows_waits())
        cairn_note(CAIRN_WARNING, "blocking calls could not be hooked, so waits have no call "
                                  "paths; allow mprotect on libraries in the security policy");
}

void timers_observe_paths(void (*observe)(cairn_context path)) {
    path_observer = observe;
    registry_add_service(&time_source);
    start_watching_waits();
}

/* There is one timer, with the shortest period that was asked for. */
static bool claim(const char *name, const char *period) {
    struct time_event *event = events;
    while (event < events + COUNT_OF(events) && strcmp(event->name, name) != 0) event++;
    uint64_t microseconds = *period ? text_read_number(&period, 10) : DEFAULT_TIMER_MICROSECONDS;
    if (event == events + COUNT_OF(events) || *period || !microseconds || microseconds > UINT32_MAX)
        return false;
    period_ns = period_ns ? smaller(period_ns, microseconds * 1000) : microseconds * 1000;
    return event->is_on = true;
}

static cairn_group declare(void) {
    cairn_group group = 0;
    for (size_t column = 0; column < COUNT_OF(events); column++) {
        if (!events[column].is_on) continue;
        if (!group) group = group_declare(events[column].name, NULL, TAG_NONE, 1);
        struct cairn_metric metric = events[column].metric;
        metric.unit = CAIRN_NANOSECONDS;
        metric.flags = METRIC_ESTIMATED | (column == TIME_CPU ? 0 : METRIC_OPEN_ENDED);
        metric.period = period_ns;
        group_add_metric(group, &metric,
                         (struct metric_record){.kind = METRIC_STORED,
                                                .column = (uint8_t)column,
                                                .stamp_column = TIME_WAITING_SINCE});
    }
    group_add_metric(group,
                     &(struct cairn_metric){"time_samples", "timer ticks and measured waits",
                                            .flags = CAIRN_HIDDEN | CAIRN_COUNTS_SAMPLES},
                     (struct metric_record){.kind = METRIC_STORED, .column = TIME_SAMPLES});
    return group;
}

static cairn_context under_root(const char *name) {
    return cairn_extend(CAIRN_ROOT, cairn_synthetic_frame(name));
}

static void stop_for_good(void) {
    period_ns = clock_period_ns = 0;
    if (accounting.group) group_mark(accounting.group, METRIC_INCOMPLETE, true);
}

static void abandon(void) {
    stop_for_good();
    for (const struct thread *thread = threads_first(); thread; thread = thread->next) {
        struct timed_thread *timed = registry_thread_data(thread, &time_source);
        if (!timed || LOAD_ACQUIRE(timed->holder) == CLOSED) continue;
        if (timed->timer >= 0) os_cpu_timer_set(timed->timer, 0, 0);
        os_ring_silence(&timed->clock.ring);
    }
}

static void start_process(bool forked) {
    static const struct interrupt_listener listener = {
        .on = {[OS_INTERRUPT_TIMER] = on_tick, [OS_INTERRUPT_PERF] = on_perf_signal},
        .abandon = abandon};
    (void)forked;
    if (!period_ns) period_ns = (uint64_t)DEFAULT_TIMER_MICROSECONDS * 1000;
    accounting =
        (struct accounting){.group = declare(),
                            .unseen_wait = under_root(FRAME_NAME_UNSEEN_WAIT),
                            .unsampled = under_root(FRAME_NAME_UNSAMPLED),
                            .period = (int64_t)period_ns,
                            .longest_gap = 2 * (int64_t)period_ns + LONGEST_KERNEL_TICK_NS * 4,
                            .counts_waits = events[TIME_REAL].is_on || events[TIME_BLOCKED].is_on};
    uint64_t own = os_thread_cpu_ns();
    accounting.cpu_explained =
        larger(os_process_cpu_ns(), own) - own; /* an earlier image's threads */
    if (!interrupts_listen(&listener)) stop_for_good();
    system_time_start();
    clock_period_ns = period_ns && accounting.group ? task_clocks_start(period_ns) : 0;
    if (accounting.counts_waits || clock_period_ns) start_watching_waits();
}

static void warn_of_no_timer(void) {
    static uint32_t warned_process;
    uint32_t process = storage_process()->pid;
    if (__atomic_exchange_n(&warned_process, process, __ATOMIC_RELAXED) != process)
        cairn_note(CAIRN_WARNING,
                   "a thread was refused a timer, so its time is under " FRAME_NAME_UNSAMPLED
                   "; raise `ulimit -i`, and allow timer_create");
}

static void start_sampling(struct timed_thread *timed) {
    set_clock(timed, clock_period_ns && task_clock_open(&timed->clock));
}

static void thread_start(void) {
    struct timed_thread *timed = cairn_thread_data(&time_source);
    uint64_t earlier = account_open(&timed->account);
    bool is_main = this_thread.thread->id == storage_process()->pid;
    bool follows_exec =
        is_main && !(storage_process()->flags & PROCESS_FORKED) && storage_follows_exec();
    if (follows_exec || earlier >= LONGEST_START_NS)
        FETCH_ADD(accounting.cpu_explained, earlier);
    else if (!cairn_paused())
        account_charge(guard_context(), accounting.unsampled, (int64_t)earlier, 0);
    system_time_restart(&timed->system, &timed->account);
    timed->timer = period_ns ? os_cpu_timer_create() : -1;
    if (timed->timer < 0 && period_ns) warn_of_no_timer();
    if (timed->timer >= 0) start_sampling(timed);
    put_back(timed);
}

static void settle(void) {
    struct timed_thread *timed = take();
    if (!timed) return;
    account_settle(&timed->account, guard_context(), this_thread.thread);
    if (path_observer)
        path_observer(timed->account.last_path ? timed->account.last_path : accounting.unsampled);
    put_back(timed);
}

static void thread_end(void) {
    struct timed_thread *timed = cairn_thread_data(&time_source);
    settle();
    STORE_RELEASE(timed->holder, CLOSED);
    task_clock_close(&timed->clock);
    if (timed->timer >= 0) os_cpu_timer_delete(timed->timer);
}

/* A perf signal that is still queued would kill the new program. */
static void before_exec(void) {
    struct timed_thread *timed = cairn_thread_data(&time_source);
    settle();
    if (!timed || !timed->clock.ring.memory) return;
    task_clock_close(&timed->clock);
    os_interrupts_discard();
}

static void exec_failed(void) {
    struct timed_thread *timed = cairn_thread_data(&time_source);
    if (timed && timed->system.period && period_ns) start_sampling(timed);
}

/* What other threads do from now on, in the process's last instant, is left out. */
static void process_end(void) {
    settle();
    for (const struct thread *thread = threads_first(); thread; thread = thread->next) {
        struct timed_thread *timed =
            thread == this_thread.thread ? NULL : take_from(thread, NOBODY, CLOSED);
        if (timed) account_settle_other(&timed->account, guard_context(), thread);
    }
    account_reconcile(guard_context());
}

static void stop_clock(void) { account_clock_run(false); }
static void start_clock(void) { account_clock_run(true); }

const struct cairn_source time_source = {
    .version = CAIRN_SOURCE_VERSION,
    .flags = CAIRN_SOURCE_EARLY | CAIRN_SOURCE_EAGER_AFTER_FORK,
    .thread_data_size = sizeof(struct timed_thread),
    .claim = claim,
    .process_start = start_process,
    .process_end = process_end,
    .thread_start = thread_start,
    .thread_end = thread_end,
    .pause = stop_clock,
    .resume = start_clock,
    .before_exec = before_exec,
    .exec_failed = exec_failed,
};
