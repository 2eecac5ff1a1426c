/* account.h: one thread's time, all of which is charged to some path exactly once.
 * Context: inside cairn, on the account's own thread and the given thread context. */
#pragma once
#include "runtime/core/threads.h"
#include "runtime/os/signals.h"

enum { TIME_CPU, TIME_REAL, TIME_BLOCKED, TIME_SAMPLES, TIME_WAITING_SINCE };

/* The same for all threads. */
struct accounting {
    cairn_group group;
    cairn_context unseen_wait, unsampled;
    int64_t period;
    int64_t longest_gap; /* more than this between samples means that the thread gets none */
    bool counts_waits;
    uint64_t cpu_explained; /* charged so far, or spent before cairn began */
};
extern INTERNAL struct accounting accounting;

struct account {
    uint64_t wall, cpu, switches; /* the clocks, when last read */
    /* Measured, and not yet charged. System time is processor time that was spent in the kernel,
     * and queued time is off time that no wait explains. */
    int64_t cpu_owed, system_owed, off_owed, queued_owed;
    cairn_context last_system_path; /* of a tick in the kernel, or CAIRN_ROOT */
    cairn_context last_path;        /* of a sample; CAIRN_ROOT before the first */

    /* The blocking call under way. */
    struct {
        uintptr_t sp; /* 0 if there is none */
        uint64_t since;
        cairn_context path;
        struct site_counters *counters;
    } wait;
};

/* A clock that stands still during a pause. */
uint64_t account_clock(void);
void account_clock_run(bool run);

/* Returns the thread's processor time so far, which is left to the caller. */
uint64_t account_open(struct account *account);
/* Reads the clocks, and adds to what is owed. */
void account_measure(struct account *account);
/* The same, and charges off time: the thread is running, with its stack pointer at `sp`. */
void account_catch_up(struct account *account, struct thread_context *tc, uintptr_t sp);
/* Charges a sample with `cpu`, which the caller has taken from what is owed. */
void account_sample(struct account *account, struct thread_context *tc, cairn_context path,
                    int64_t cpu);
/* Charges the processor time since the clocks were last read. */
void account_overhead(struct account *account, struct thread_context *tc, cairn_context path);
void account_begin_wait(struct account *account, struct thread_context *tc, cairn_context path,
                        uintptr_t sp);
/* The same, for a call that a handler's own wait, or its long jump, had seemed to end. */
void account_resume_wait(struct account *account, struct thread_context *tc, cairn_context path,
                         uintptr_t sp);
void account_end_wait(struct account *account, struct thread_context *tc);
/* Charges what is owed to the last sample. */
void account_flush(struct account *account, struct thread_context *tc, const struct thread *thread);
/* Reads the clocks, and charges all that is owed. */
void account_settle(struct account *account, struct thread_context *tc,
                    const struct thread *thread);
/* The same for another thread, which is about to die with the process. */
void account_settle_other(struct account *account, struct thread_context *tc,
                          const struct thread *thread);
/* Once all threads are settled: charges what the process has used and none of them explains. */
void account_reconcile(struct thread_context *tc);

void account_charge(struct thread_context *tc, cairn_context path, int64_t cpu, int64_t off);
