#include "runtime/sources/time/account.h"

#include "runtime/core/control.h"
#include "runtime/core/samples.h"
#include "runtime/profile/storage.h"

enum {
    SHORTEST_WAIT_NS = 3000, /* a call that returns sooner has not left the processor */
    NOISE_NS = 50000,        /* so little off time may be the two clocks' disagreement */
    /* A call starts with a fresh reading of the clocks if the last is older than this, so that it
     * is not taken for the cause of earlier off time. */
    STALE_NS = 200000,
};

struct accounting accounting;

/* Twice the time spent paused; or during a pause, twice the clock's reading, plus one. */
static uint64_t clock_state;

uint64_t account_clock(void) {
    uint64_t state = LOAD_RELAXED(clock_state);
    return state & 1 ? state / 2 : os_monotonic_ns() - state / 2;
}

void account_clock_run(bool run) {
    uint64_t reading = account_clock();
    if (run == (clock_state & 1))
        STORE_RELAXED(clock_state, run ? 2 * (os_monotonic_ns() - reading) : 2 * reading + 1);
}

static int64_t between(int64_t least, int64_t value, int64_t most) {
    if (value > most) value = most;
    return value < least ? least : value;
}

static struct site_counters *site_counters_at(struct thread_context *tc, cairn_context path) {
    if (!accounting.group) return NULL;
    site_id site = site_for(&tc->site_table, path, accounting.group, 0);
    if (!site) sample_dropped(accounting.group);
    return site ? site_counters_own(&tc->site_table, site) : NULL;
}

static void add(struct site_counters *counters, int64_t cpu, int64_t off, bool is_sample) {
    if (!counters) return;
    if (cpu) FETCH_ADD(accounting.cpu_explained, (uint64_t)cpu);
    counters->columns[TIME_CPU] += (uint64_t)cpu;
    counters->columns[TIME_REAL] += (uint64_t)(cpu + off);
    counters->columns[TIME_BLOCKED] += (uint64_t)off;
    counters->columns[TIME_SAMPLES] += is_sample;
}

void account_charge(struct thread_context *tc, cairn_context path, int64_t cpu, int64_t off) {
    if (cpu || off) add(site_counters_at(tc, path), cpu, off, false);
}

uint64_t account_open(struct account *account) {
    *account = (struct account){.cpu = os_thread_cpu_ns(), .wall = account_clock()};
    if (accounting.counts_waits) account->switches = os_thread_waits();
    return account->cpu;
}

static void measure_at(struct account *account, uint64_t cpu) {
    if (cpu < account->cpu) return; /* a child of vfork, which has a clock of its own */
    uint64_t wall = account_clock();
    int64_t elapsed = between(0, (int64_t)(wall - account->wall), INT64_MAX);
    int64_t ran = (int64_t)(cpu - account->cpu);
    if (control_was_ever_paused() && ran > elapsed) ran = elapsed;
    account->cpu_owed += ran;
    if (accounting.counts_waits) account->off_owed += elapsed - ran;
    account->wall = wall;
    account->cpu = cpu;
}

void account_measure(struct account *account) { measure_at(account, os_thread_cpu_ns()); }

/* Off time outside the calls that are watched is a wait that cairn cannot see if the thread gave up
 * the processor more often than they explain, and otherwise a wait for a free core. */
static void explain_off_time(struct account *account, struct thread_context *tc,
                             unsigned waits_seen) {
    if (!accounting.counts_waits) return;
    uint64_t switches = os_thread_waits();
    bool has_waited = switches > account->switches + waits_seen;
    account->switches = switches;
    if (account->off_owed < NOISE_NS) return;
    if (has_waited)
        account_charge(tc, accounting.unseen_wait, 0, account->off_owed);
    else
        account->queued_owed += account->off_owed;
    account->off_owed = 0;
}

/* While this is set, readers count the wait up to the process's end, however that comes. */
static void stamp_wait(const struct account *account, bool is_open) {
    if (!account->wait.counters) return;
    uint64_t since = account->wait.since + LOAD_RELAXED(clock_state) / 2;
    STORE_RELAXED(account->wait.counters->columns[TIME_WAITING_SINCE],
                  is_open && !control_is_paused() ? since - storage_process()->start_monotonic_ns
                                                  : 0);
}

/* After account_measure. */
static bool charge_wait(struct account *account) {
    int64_t waited = between(0, account->off_owed, (int64_t)(account->wall - account->wait.since));
    stamp_wait(account, false);
    if (waited) add(account->wait.counters, 0, waited, true);
    account->off_owed -= waited;
    account->wait.since = account->wall;
    return waited > 0;
}

void account_end_wait(struct account *account, struct thread_context *tc) {
    if (account_clock() - account->wait.since >= SHORTEST_WAIT_NS) {
        account_measure(account);
        if (charge_wait(account) || account->off_owed >= NOISE_NS) explain_off_time(account, tc, 1);
    }
    stamp_wait(account, false);
    account->wait.sp = 0;
}

static void open_wait(struct account *account, struct thread_context *tc, cairn_context path,
                      uintptr_t sp, uint64_t since) {
    account->wait = (__typeof__(account->wait)){sp, since, path, site_counters_at(tc, path)};
    stamp_wait(account, true);
}

void account_begin_wait(struct account *account, struct thread_context *tc, cairn_context path,
                        uintptr_t sp) {
    if (account->wait.sp) account_end_wait(account, tc);
    uint64_t now = account_clock();
    if (accounting.counts_waits && now - account->wall > STALE_NS) {
        account_measure(account);
        explain_off_time(account, tc, 0);
        now = account->wall;
    }
    open_wait(account, tc, path, sp, now);
}

void account_resume_wait(struct account *account, struct thread_context *tc, cairn_context path,
                         uintptr_t sp) {
    if (account->wait.sp) account_end_wait(account, tc);
    open_wait(account, tc, path, sp, account->wall);
}

void account_catch_up(struct account *account, struct thread_context *tc, uintptr_t sp) {
    account_measure(account);
    bool has_waited = account->wait.sp && charge_wait(account);
    if (sp >= account->wait.sp) account->wait.sp = 0; /* a long jump has left the call */
    if (account->wait.sp) stamp_wait(account, true);
    explain_off_time(account, tc, has_waited);
}

static cairn_context path_for_system_time(const struct account *account) {
    if (account->system_owed >= accounting.longest_gap) return accounting.unsampled;
    if (account->last_system_path != CAIRN_ROOT) return account->last_system_path;
    return account->last_path != CAIRN_ROOT ? account->last_path : accounting.unsampled;
}

static cairn_context path_for_remainder(const struct account *account, struct thread_context *tc,
                                        const struct thread *thread) {
    if (account->last_path != CAIRN_ROOT && account->cpu_owed < accounting.longest_gap)
        return account->last_path;
    const struct code_frame *routine =
        thread && thread->creator != CAIRN_ROOT
            ? code_frame_at(&tc->walker.machine, (uintptr_t)thread->routine, false)
            : NULL;
    return routine ? cairn_extend(accounting.unsampled, routine->id) : accounting.unsampled;
}

void account_flush(struct account *account, struct thread_context *tc,
                   const struct thread *thread) {
    account_charge(tc, path_for_system_time(account), account->system_owed, 0);
    account->system_owed = 0;
    if (account->cpu_owed || account->queued_owed)
        account_charge(tc, path_for_remainder(account, tc, thread), account->cpu_owed,
                       account->queued_owed);
    account->cpu_owed = account->queued_owed = 0;
}

void account_sample(struct account *account, struct thread_context *tc, cairn_context path,
                    int64_t cpu) {
    add(site_counters_at(tc, path), cpu, account->queued_owed, true);
    account->queued_owed = 0;
}

void account_overhead(struct account *account, struct thread_context *tc, cairn_context path) {
    int64_t earlier = account->cpu_owed;
    account_measure(account);
    account_charge(tc, path, account->cpu_owed - earlier, 0);
    account->cpu_owed = earlier;
}

void account_settle(struct account *account, struct thread_context *tc,
                    const struct thread *thread) {
    account_catch_up(account, tc, UINTPTR_MAX);
    account_flush(account, tc, thread);
}

static void charge_other(struct thread_context *tc, const struct thread *thread, cairn_context path,
                         int64_t cpu, int64_t off) {
    if (path == CAIRN_NO_CONTEXT || !accounting.group || (!cpu && !off)) return;
    site_id site = site_add(
        &tc->site_table,
        (struct site_record){.group = accounting.group, .node = path, .thread = thread->record_id});
    if (site) add(site_counters_own(&tc->site_table, site), cpu, off, false);
}

void account_settle_other(struct account *account, struct thread_context *tc,
                          const struct thread *thread) {
    measure_at(account, os_other_thread_cpu_ns(thread->id));
    charge_other(tc, thread, path_for_system_time(account), account->system_owed, 0);
    account->system_owed = 0;
    charge_other(tc, thread, path_for_remainder(account, tc, thread), account->cpu_owed,
                 account->queued_owed);
    account->cpu_owed = account->queued_owed = 0;
    if (account->wait.sp) {
        int64_t waited =
            between(0, account->off_owed, (int64_t)(account->wall - account->wait.since));
        stamp_wait(account, false);
        charge_other(tc, thread, account->wait.path, 0, waited);
        account->off_owed -= waited;
    }
    if (account->off_owed < NOISE_NS) return;
    charge_other(tc, thread, accounting.unseen_wait, 0, account->off_owed);
    account->off_owed = 0;
}

/* Threads that libc makes for itself may never be seen, and each thread's end comes after its last
 * reading. During a pause, time goes unexplained on purpose. */
void account_reconcile(struct thread_context *tc) {
    int64_t rest = (int64_t)(os_process_cpu_ns() - LOAD_RELAXED(accounting.cpu_explained));
    if (rest > NOISE_NS && !control_was_ever_paused())
        account_charge(tc, accounting.unsampled, rest, 0);
}
