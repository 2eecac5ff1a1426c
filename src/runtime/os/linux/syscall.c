#include "runtime/os/linux/syscall.h"

#include "runtime/os/linux/seccomp/seccomp.h"
#include "runtime/os/os.h"

enum { COUNTER_BITS = 4, LONGEST_WAIT_NS = 1000000000 };

/* Spread over several cache lines, by thread. */
static struct { uint32_t count __attribute__((aligned(CACHE_LINE))); } under_way[1 << COUNTER_BITS];

static uint32_t *own_counter(void) {
    return &under_way[hash_word((uintptr_t)__builtin_thread_pointer()) >> (64 - COUNTER_BITS)]
                .count;
}

void system_calls_begin(void) { __atomic_fetch_add(own_counter(), 1, __ATOMIC_SEQ_CST); }
void system_calls_end(void) { __atomic_fetch_sub(own_counter(), 1, __ATOMIC_RELEASE); }

/* A count can be stale, after a fork or a jump out of a signal handler; hence the time limit. */
void system_calls_await(void) {
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    uint64_t start_ns = os_monotonic_ns();
    for (size_t i = 0; i < COUNT_OF(under_way); i++)
        while (LOAD_ACQUIRE(under_way[i].count) && os_monotonic_ns() - start_ns < LONGEST_WAIT_NS)
            SYSCALL(sched_yield, 0);
}

static bool gives_descriptor(long number) {
    return number == SYS_openat || number == SYS_memfd_create || number == SYS_perf_event_open;
}

bool system_call_is_allowed(const struct system_call *call) {
    if (gives_descriptor(call->number) && !seccomp_allows(SYSTEM_CALL_OF(close, 3))) return false;
    return seccomp_allows(call) && !confinement_forbids(call->number);
}

long system_call_make(const struct system_call *call) {
    system_calls_begin();
    long result = system_call_is_allowed(call) ? system_call_make_unchecked(call) : -EPERM;
    system_calls_end();
    return result;
}
