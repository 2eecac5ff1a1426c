#include "runtime/os/perf.h"

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#include "runtime/os/linux/syscall.h"
#include "runtime/os/signals.h"
#include "runtime/util/text.h"

enum { RING_PAGES = 4, MAX_ALLOWANCE = 1 << 20, LEAST_ALLOWANCE = 32 };

/* The words of a sample. The period comes only with a frequency: asking for it otherwise makes the
 * kernel sample every software event. */
enum { WORD_INSTRUCTION = 1, WORD_ADDRESS, WORD_CPU, WORD_PERIOD };
enum { WORD_LOST = 2 };

/* The kernel counts "page faults" as they begin, and gives up on a fault that must wait or retry if
 * a signal is pending: ours would make it begin again for ever. Minor and major ones are counted
 * when they are over. */
size_t os_ring_configs(const struct cairn_perf_event *event, uint64_t configs[2]) {
    bool splits = event->type == PERF_TYPE_SOFTWARE && event->config == PERF_COUNT_SW_PAGE_FAULTS;
    configs[0] = splits ? PERF_COUNT_SW_PAGE_FAULTS_MIN : event->config;
    configs[1] = PERF_COUNT_SW_PAGE_FAULTS_MAJ;
    return splits ? 2 : 1;
}

static long open_event(const struct cairn_perf_event *event) {
    bool by_frequency = event->flags & CAIRN_PERF_FREQUENCY;
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = event->type,
        .config = event->config,
        .config1 = event->config1,
        .config2 = event->config2,
        .sample_period = event->period,
        .freq = by_frequency,
        .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU |
                       (by_frequency ? PERF_SAMPLE_PERIOD : 0),
        .disabled = 1,
        .exclude_user = (event->flags & CAIRN_PERF_NOT_USER) != 0,
        .exclude_kernel = !(event->flags & CAIRN_PERF_KERNEL),
        .exclude_hv = 1,
        .precise_ip = event->precise_ip & 3,
    };
    return SYSCALL(perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

/* Rings count as locked memory, of which a user has little. */
static long map_ring(struct os_ring *ring, long fd, size_t pages) {
    long start = -ENOMEM;
    for (; pages && syscall_failed(start); pages /= 4) {
        ring->size = (1 + pages) * os_page_size();
        start = SYSCALL(mmap, 0, ring->size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    }
    if (syscall_failed(start)) return -ENOMEM;
    ring->memory = (void *)start;
    return 0;
}

/* Signals queue while a thread blocks them, and when the queue is full the kernel sends SIGIO,
 * which kills. So the event stops by itself well before that, and is reopened now and then. */
static long enable_interrupts(struct os_ring *ring, long fd, uint64_t allowance) {
    struct f_owner_ex owner = {F_OWNER_TID, (pid_t)os_thread_id()};
    ring->allowance = smaller(os_interrupts_capacity() / 8, smaller(allowance, MAX_ALLOWANCE));
    long result = ring->allowance < LEAST_ALLOWANCE ? -EAGAIN : 0;
    if (!result) result = SYSCALL(fcntl, fd, F_SETSIG, os_interrupt_signal());
    if (!result) result = SYSCALL(fcntl, fd, F_SETOWN_EX, &owner);
    if (!result) result = SYSCALL(fcntl, fd, F_SETFL, O_ASYNC);
    return result ? result : SYSCALL(ioctl, fd, PERF_EVENT_IOC_REFRESH, ring->allowance);
}

static int open_ring(struct os_ring *ring, const struct cairn_perf_event *event, size_t pages,
                     uint64_t allowance) {
    *ring = (struct os_ring){0};
    long fd = open_event(event);
    if (fd < 0) return (int)-fd;
    long result = map_ring(ring, fd, pages);
    if (!result)
        result = event->flags & CAIRN_PERF_KERNEL ? SYSCALL(ioctl, fd, PERF_EVENT_IOC_ENABLE, 0)
                                                  : enable_interrupts(ring, fd, allowance);
    SYSCALL(close, fd);
    if (result) os_ring_close(ring);
    return (int)-result;
}

int os_ring_open(struct os_ring *ring, const struct cairn_perf_event *event) {
    return open_ring(ring, event, RING_PAGES, MAX_ALLOWANCE);
}

int os_small_ring_open(struct os_ring *ring, const struct cairn_perf_event *event,
                       uint64_t allowance) {
    return open_ring(ring, event, 1, allowance);
}

/* The kernel first uses a separate allowance, by default 516 KiB for each user and processor, and
 * does not hold root to the limit. */
uint64_t os_small_rings_to_spare(void) {
    enum { SEPARATE_ALLOWANCE = 512 << 10, SHARE = 4 };
    struct rlimit limit = {0};
    if (SYSCALL(geteuid, 0) == 0) return UINT64_MAX;
    SYSCALL(prlimit64, 0, RLIMIT_MEMLOCK, 0, &limit);
    return (SEPARATE_ALLOWANCE + limit.rlim_cur / SHARE) / (2 * os_page_size());
}

int os_ring_try(const struct cairn_perf_event *event) {
    long fd = open_event(event);
    if (fd >= 0) SYSCALL(close, fd);
    return fd < 0 ? (int)-fd : 0;
}

/* A real-time kernel sends them from a thread of its own, which may run much later. */
bool os_ring_signals_are_prompt(void) {
    struct utsname system = {0};
    SYSCALL(uname, &system);
    for (const char *at = system.version; *at; at++)
        if (text_after(at, "PREEMPT_RT") || text_after(at, "PREEMPT RT")) return false;
    return true;
}

void os_ring_silence(const struct os_ring *ring) {
    void *memory = LOAD_RELAXED(ring->memory);
    if (memory)
        SYSCALL(mmap, memory, ring->size, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
}

void os_ring_close(struct os_ring *ring) {
    struct os_ring closed = *ring;
    ring->memory = NULL;
    SIGNAL_FENCE();
    if (closed.memory) os_unmap(closed.memory, closed.size);
}

/* A record may wrap round the ring's end, but a word never does. */
static uint64_t word_at(const struct os_ring *ring, uint64_t record, size_t index) {
    size_t offset = (record + index * sizeof(uint64_t)) & (ring->size - os_page_size() - 1);
    return *(const uint64_t *)((const char *)ring->memory + os_page_size() + offset);
}

/* With more events than counters, each runs only part of the time. */
static uint64_t scale(const struct perf_event_mmap_page *page, uint64_t period) {
    uint64_t enabled = LOAD_RELAXED(page->time_enabled);
    uint64_t running = LOAD_RELAXED(page->time_running);
    if (!running || enabled <= running) return period;
    return (uint64_t)((double)period * (double)enabled / (double)running + 0.5);
}

uint64_t os_ring_read(struct os_ring *ring, const struct cairn_perf_event *event,
                      void (*visit)(void *context, struct cairn_perf_sample *sample),
                      void *context) {
    struct perf_event_mmap_page *page = ring->memory;
    if (!page) return 0;
    uint64_t lost = 0;
    uint64_t head = LOAD_ACQUIRE(page->data_head);
    for (uint64_t at = page->data_tail; at < head;) {
        union {
            uint64_t word;
            struct perf_event_header header;
        } first = {word_at(ring, at, 0)};
        if (first.header.type == PERF_RECORD_LOST) lost += word_at(ring, at, WORD_LOST);
        ring->taken += first.header.type == PERF_RECORD_SAMPLE;
        if (first.header.type == PERF_RECORD_SAMPLE && visit) {
            uint64_t period = event->flags & CAIRN_PERF_FREQUENCY ? word_at(ring, at, WORD_PERIOD)
                                                                  : event->period;
            visit(context,
                  &(struct cairn_perf_sample){
                      .event = event,
                      .weight = event->type == PERF_TYPE_SOFTWARE ? period : scale(page, period),
                      .instruction = word_at(ring, at, WORD_INSTRUCTION),
                      .address = word_at(ring, at, WORD_ADDRESS),
                      .cpu = (uint32_t)word_at(ring, at, WORD_CPU)});
        }
        at = first.header.size ? at + first.header.size : head;
    }
    STORE_RELEASE(page->data_tail, head);
    ring->taken += lost;
    return lost;
}

uint64_t os_ring_skip(struct os_ring *ring, const struct cairn_perf_event *event) {
    return os_ring_read(ring, event, NULL, NULL);
}

const char *os_ring_advice(const struct cairn_perf_event *event, int failure) {
    switch (failure) {
    case EACCES:
    case EPERM:
        return event->flags & CAIRN_PERF_KERNEL
                   ? "it is forbidden; run `sudo sysctl kernel.perf_event_paranoid=1`, and give a "
                     "container --cap-add PERFMON"
                   : "it is forbidden; run `sudo sysctl kernel.perf_event_paranoid=2`, and give a "
                     "container --cap-add PERFMON";
    case ENOSYS:
        return "this kernel or sandbox has no perf events; allow perf_event_open, with "
               "kernel.perf_event_paranoid at 2 or less";
    case ENOMEM: return "there is too little locked memory; raise `ulimit -l`";
    case EAGAIN: return "too few signals may be queued; raise `ulimit -i`";
    case EMFILE:
    case ENFILE: return "no descriptor was free; raise `ulimit -n`";
    case ETIME: return "a real-time kernel delays its signals, which would interrupt waits";
    case ENOSPC: return "there are too many perf events; spread them over several runs";
    default: return "this machine cannot sample it; `cairn events` lists those that it can";
    }
}
