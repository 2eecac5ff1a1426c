/* The room that `ulimit -v` and `ulimit -d` leave, which cairn shares with the program. It is read,
 * not probed: a probe would hold that room while another thread needs it. */
#include <sys/resource.h>

#include "runtime/os/linux/proc/proc.h"
#include "runtime/os/linux/syscall.h"
#include "runtime/os/os.h"

enum { MAX_KEPT_FREE = 64 << 20, SHORTAGE_LASTS_NS = 1000000 };

struct amounts {
    uint64_t all, data;
};

/* Where a seccomp filter forbids asking, the last answer stands. */
static uint64_t read_limit(int resource, uint64_t *last) {
    struct rlimit limit = {.rlim_cur = LOAD_RELAXED(*last)};
    SYSCALL(prlimit64, 0, resource, 0, &limit);
    STORE_RELAXED(*last, limit.rlim_cur);
    return limit.rlim_cur;
}

static struct amounts read_limits(void) {
    static struct amounts last = {RLIM_INFINITY, RLIM_INFINITY};
    return (struct amounts){read_limit(RLIMIT_AS, &last.all), read_limit(RLIMIT_DATA, &last.data)};
}

static uint64_t lowest(struct amounts amounts) { return smaller(amounts.all, amounts.data); }

/* Without /proc, nothing seems to be in use. */
static uint64_t room_under(struct amounts limits) {
    struct proc_sizes used = proc_read_sizes();
    return smaller(limits.all - smaller(limits.all, used.mapped),
                   limits.data - smaller(limits.data, used.data_and_stack));
}

uint64_t os_memory_headroom(void) {
    struct amounts limits = read_limits();
    return lowest(limits) == RLIM_INFINITY ? UINT64_MAX : room_under(limits);
}

bool os_can_spare(size_t size) {
    /* During a shortage every event asks, and to read /proc for each would slow the program. */
    static uint64_t refused_size, refused_limit, refused_until_ns;
    struct amounts limits = read_limits();
    uint64_t limit = lowest(limits);
    if (limit == RLIM_INFINITY) return true;
    if (size >= LOAD_RELAXED(refused_size) && limit == LOAD_RELAXED(refused_limit) &&
        os_monotonic_ns() < LOAD_RELAXED(refused_until_ns))
        return false;
    if (room_under(limits) >= size + smaller(limit / 4, MAX_KEPT_FREE)) return true;
    STORE_RELAXED(refused_size, size);
    STORE_RELAXED(refused_limit, limit);
    STORE_RELAXED(refused_until_ns, os_monotonic_ns() + SHORTAGE_LASTS_NS);
    return false;
}
