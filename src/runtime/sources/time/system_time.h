/* system_time.h: how a thread's processor time is divided among its samples.
 *
 * The task clock drops each sample that falls in the kernel, so its samples get one period each,
 * and the periods that it missed are system time. That goes to the hooked call that it fell in, if
 * the call was long, and is otherwise divided among the ticks that find the thread in the
 * kernel. A thread that is paced by a clock may never be found there, or always at one place;
 * all its calls are measured.
 * Context: as account.h. */
#pragma once
#include "runtime/sources/time/account.h"

struct system_time {
    int64_t period; /* of the task clock; 0 if the thread has none */
    /* How far the ticks lag behind the thread's time, and behind its system time. A tick makes up
     * for twice its length, so these stay small unless most ticks are missing. */
    int64_t lag, system_lag;
    /* How far the ticks are ahead of one and a half times the thread's time. A thread that they
     * find so often runs in step with them, and is always found in the same part of its work. */
    int64_t lead;
    int64_t since_sample;    /* system time since the task clock's last sample */
    int64_t guessed;         /* time that no sample of its own code stands for */
    uint64_t cpu_at_tick;    /* the thread's clock at its last tick */
    struct os_ticked ticked; /* likewise */
    /* The call that is being measured. */
    struct {
        uintptr_t sp; /* 0 if there is none */
        uint64_t wall, cpu;
    } call;
};

/* From `process_start`. */
void system_time_start(void);
/* When the thread starts, and during a pause. */
void system_time_restart(struct system_time *system, const struct account *account);

/* Each of these returns the time that is due to the path that the thread is on, and takes it out of
 * the account. The first two follow account_catch_up. */
int64_t system_time_at_tick(struct system_time *system, struct account *account,
                            struct thread_context *tc, uintptr_t sp);
int64_t system_time_at_samples(struct system_time *system, struct account *account,
                               struct thread_context *tc, uintptr_t sp, uint64_t count);
int64_t system_time_end_call(struct system_time *system, struct account *account, uintptr_t sp);

/* Returns whether the thread's next calls are worth measuring too. */
bool system_time_begin_call(struct system_time *system, struct account *account, uintptr_t sp);
