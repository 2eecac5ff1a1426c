#include "runtime/sources/time/system_time.h"

#include "format/timers.h"

enum {
    /* The task clock's phase is known to a few microseconds, which a call must well exceed. */
    LONG_CALL_NS = 100000,
    STALE_NS = 200000, /* a call starts with a fresh reading of the clock if the last is older */
    /* Reading the time would slow calls that come closer together than this. */
    FREQUENT_CALLS_NS = 10000,
    /* A thread that runs at random times goes so long without a tick once in 55, and in 3,000. */
    SUSPICIOUS_TICKS = 4,
    IMPLAUSIBLE_TICKS = 8,
    MAX_LAG_TICKS = 32,
    /* A tick in the kernel gets its own length and this part of what is owed. All of it would
     * favour code that follows a stretch of user time. */
    CATCH_UP_DIVISOR = 16,
    NEAR_PERIODS = 6,
    NOTABLE_TICKS = 12,
    NOTABLE_DIVISOR = 20,
};

static int64_t tick_ns;
static bool has_remarked;

void system_time_start(void) {
    tick_ns = (int64_t)os_tick_ns();
    has_remarked = false;
}

void system_time_restart(struct system_time *system, const struct account *account) {
    system->lag = system->system_lag = system->lead = system->since_sample = 0;
    system->cpu_at_tick = account->cpu;
    system->ticked = os_thread_ticked();
}

static int64_t take(int64_t *owed, int64_t amount) {
    if (amount > *owed) amount = *owed;
    if (amount < 0) amount = 0;
    *owed -= amount;
    return amount;
}

static int64_t whole_periods(const struct system_time *system, int64_t time) {
    return time > 0 ? time - time % system->period : 0;
}

static void owe_as_system_time(struct system_time *system, struct account *account, int64_t time) {
    int64_t missed = take(&account->cpu_owed, whole_periods(system, time));
    account->system_owed += missed;
    system->system_lag += missed;
    system->since_sample += missed;
}

/* The task clock stands still during a context switch, so its last sample may yet come. */
static void owe_overdue(struct system_time *system, struct account *account) {
    owe_as_system_time(system, account, account->cpu_owed - system->period / 2);
}

static int64_t lag_after(int64_t lag, int64_t ticked) {
    take(&lag, 2 * ticked);
    return take(&lag, MAX_LAG_TICKS * tick_ns);
}

static int64_t lead_after(int64_t lead, int64_t ran) {
    take(&lead, ran + ran / 2);
    return take(&lead, MAX_LAG_TICKS * tick_ns);
}

static bool ticks_mislead(const struct system_time *system, const struct account *account) {
    int64_t lag = system->lag + (int64_t)(account->cpu - system->cpu_at_tick);
    return lag > SUSPICIOUS_TICKS * tick_ns || system->lead > IMPLAUSIBLE_TICKS * tick_ns ||
           system->system_lag > IMPLAUSIBLE_TICKS * tick_ns + 2 * system->period;
}

static int64_t time_in_call(const struct system_time *system, const struct account *account,
                            uintptr_t sp) {
    return sp <= system->call.sp ? (int64_t)(account->cpu - system->call.cpu) : 0;
}

/* The samples that were due since the call began, less those that came. */
static int64_t take_missed_in_call(struct system_time *system, struct account *account,
                                   int64_t in_call) {
    owe_as_system_time(system, account, account->cpu_owed - in_call);
    return take(&account->cpu_owed, whole_periods(system, account->cpu_owed));
}

/* What was missed before the thread was known to be paced is divided like what is missed now. */
static int64_t take_backlog(struct account *account, int64_t missed) {
    return take(&account->system_owed, missed);
}

static void note_unticked(struct system_time *system, const struct account *account, int64_t time) {
    system->guessed += time;
    if (system->guessed > NOTABLE_TICKS * tick_ns &&
        system->guessed > (int64_t)account->cpu / NOTABLE_DIVISOR &&
        !__atomic_exchange_n(&has_remarked, true, __ATOMIC_RELAXED))
        cairn_note(
            CAIRN_REMARK,
            system->period
                ? "a thread ran in step with the kernel's ticks, so its time in page faults "
                  "and in system calls that cannot block is under the code that ran next, or "
                  "under " FRAME_NAME_UNSAMPLED
                : "a thread without a task clock ran between the kernel's ticks, so that "
                  "time is under " FRAME_NAME_UNSAMPLED);
}

/* Time in which no tick found the thread belongs to other code than the tick that ends it. */
static void set_aside_unticked(struct system_time *system, struct account *account,
                               struct thread_context *tc, int64_t unticked) {
    if (unticked <= IMPLAUSIBLE_TICKS * tick_ns + accounting.period / 2) return;
    int64_t time = take(system->period ? &account->system_owed : &account->cpu_owed, unticked);
    account_charge(tc, accounting.unsampled, time, 0);
    note_unticked(system, account, time);
}

int64_t system_time_at_tick(struct system_time *system, struct account *account,
                            struct thread_context *tc, uintptr_t sp) {
    struct os_ticked ticked = os_thread_ticked();
    int64_t in_user = (int64_t)(ticked.user_ns - system->ticked.user_ns);
    int64_t in_kernel = (int64_t)(ticked.system_ns - system->ticked.system_ns);
    int64_t ran = (int64_t)(account->cpu - system->cpu_at_tick);
    int64_t unticked = ran - in_user - in_kernel;
    system->lag = lag_after(system->lag + ran, in_user + in_kernel);
    system->lead = lead_after(system->lead + in_user + in_kernel, ran);
    system->ticked = ticked;
    system->cpu_at_tick = account->cpu;
    if (in_user + in_kernel <= 0) unticked = 0; /* the system does not tell */
    if (!system->period) {
        set_aside_unticked(system, account, tc, unticked);
        return take(&account->cpu_owed, INT64_MAX) + take(&account->system_owed, INT64_MAX);
    }
    int64_t in_call = time_in_call(system, account, sp);
    if (in_call >= LONG_CALL_NS)
        return in_kernel > in_user ? take_missed_in_call(system, account, in_call) : 0;
    owe_overdue(system, account);
    set_aside_unticked(system, account, tc, unticked);
    if (in_kernel <= in_user) return 0;
    system->system_lag = lag_after(system->system_lag, in_kernel);
    return take(&account->system_owed, in_kernel + account->system_owed / CATCH_UP_DIVISOR);
}

int64_t system_time_at_samples(struct system_time *system, struct account *account,
                               struct thread_context *tc, uintptr_t sp, uint64_t count) {
    int64_t missed = account->cpu_owed + system->period / 2 - (int64_t)count * system->period;
    int64_t in_call = time_in_call(system, account, sp);
    if (in_call >= LONG_CALL_NS && missed > account->cpu_owed - in_call)
        missed = account->cpu_owed - in_call;
    owe_as_system_time(system, account, missed);
    missed = take(&system->since_sample, INT64_MAX);
    int64_t due = take(&account->cpu_owed, INT64_MAX);
    if (!ticks_mislead(system, account)) return due;
    /* No tick will tell where they fell. A few were probably near; many could be anywhere. */
    bool is_near = missed <= NEAR_PERIODS * system->period;
    missed = is_near ? take(&account->system_owed, missed) : take(&account->system_owed, INT64_MAX);
    missed += take_backlog(account, missed);
    note_unticked(system, account, missed);
    if (is_near) return due + missed;
    account_charge(tc, accounting.unsampled, missed, 0);
    return due;
}

bool system_time_begin_call(struct system_time *system, struct account *account, uintptr_t sp) {
    uint64_t now = account_clock();
    bool is_frequent = now - system->call.wall < FREQUENT_CALLS_NS;
    if (now - account->wall > STALE_NS) {
        account_measure(account);
        owe_overdue(system, account);
        now = account->wall;
    }
    system->call = (__typeof__(system->call)){sp, now, account->cpu + (now - account->wall)};
    return !is_frequent || ticks_mislead(system, account);
}

int64_t system_time_end_call(struct system_time *system, struct account *account, uintptr_t sp) {
    bool is_measured = system->call.sp == sp;
    bool is_paced = ticks_mislead(system, account);
    system->call.sp = 0;
    if (!is_measured) return 0;
    uint64_t now = account_clock();
    bool may_be_due = account->cpu_owed + (int64_t)(now - account->wall) >= system->period;
    if (now - system->call.wall < LONG_CALL_NS && !(is_paced && may_be_due)) return 0;
    account_measure(account);
    int64_t in_call = (int64_t)(account->cpu - system->call.cpu);
    if (in_call < LONG_CALL_NS && !is_paced) return 0;
    /* Otherwise, what was missed between calls in quick succession would go to other code. */
    if (is_paced) in_call += FREQUENT_CALLS_NS;
    int64_t missed = take_missed_in_call(system, account, in_call);
    return is_paced ? missed + take_backlog(account, missed) : missed;
}
