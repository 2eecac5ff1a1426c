#include "launch/events/perf.h"

#include <ctype.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/os/linux/proc.h"
#include "base/text.h"
#include "launch/subprocess.h"

#define TRACEFS "/sys/kernel/tracing"

/* Faster than this, a thread would spend most of its time being sampled. */
enum { MAX_HERTZ = 20000, LEAST_HARDWARE_PERIOD = 100 };
enum { PRECISION_MASK = 3 << PERF_PRECISION_SHIFT };

#define AS_ROW(name, type, config, mode, summary) \
    {name, summary, GENERIC_PERF_ENCODING(type, config, mode)},
static const struct {
    const char *name, *summary;
    struct perf_encoding encoding;
} generic_events[] = {GENERIC_PERF_EVENTS(AS_ROW)};

const char *perf_describe(size_t index, const char **summary) {
    if (index >= COUNT_OF(generic_events)) return NULL;
    if (summary) *summary = generic_events[index].summary;
    return generic_events[index].name;
}

static void call_perf_event_open(void *unused) {
    (void)unused;
    syscall(SYS_perf_event_open, NULL, 0, -1, -1, 0);
}

/* A seccomp filter may kill for the call, as systemd's do. */
static bool is_safe_to_ask(void) {
    static enum { UNTRIED, SAFE, FATAL } known;
    struct error ignored;
    char answer = 0;
    if (known == UNTRIED)
        known = prctl(PR_GET_SECCOMP) == 0 || subprocess_run(call_perf_event_open, &answer, 1,
                                                             &ignored) == SUBPROCESS_ANSWERED
                    ? SAFE
                    : FATAL;
    return known == SAFE;
}

/* 0, or why the kernel refuses. */
static int open_once(const struct perf_encoding *event, struct period period) {
    if (!is_safe_to_ask()) return EPERM;
    struct perf_event_attr attributes = {.size = sizeof attributes,
                                         .type = event->type,
                                         .config = event->config,
                                         .config1 = event->config1,
                                         .config2 = event->config2,
                                         .sample_period = period.amount ? period.amount : 1000000,
                                         .freq = period.is_frequency,
                                         .disabled = 1,
                                         .exclude_user = !(event->flags & PERF_IN_USER),
                                         .exclude_kernel = !(event->flags & PERF_IN_KERNEL),
                                         .exclude_hv = 1,
                                         .precise_ip = event->flags >> PERF_PRECISION_SHIFT & 3};
    long fd = syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0) return errno;
    close((int)fd);
    return 0;
}

static bool find_generic(const char *name, struct perf_encoding *out) {
    for (size_t i = 0; i < COUNT_OF(generic_events); i++) {
        if (strcasecmp(name, generic_events[i].name) != 0) continue;
        *out = generic_events[i].encoding;
        return true;
    }
    return false;
}

static bool find_tracepoint(const char *name, struct perf_encoding *out) {
    const char *colon = strchr(name, ':');
    if (!colon || strpbrk(name, "/.")) return false;
    char *path = text_format(TRACEFS "/events/%.*s/%s/id", (int)(colon - name), name, colon + 1);
    long id = 0;
    bool found = proc_read_number(path, &id);
    free(path);
    *out = (struct perf_encoding){.type = PERF_KIND_TRACEPOINT, .config = (uint64_t)id};
    return found;
}

/* NULL unless the name has a tracepoint's form. */
static const char *advise_on_tracepoint(const char *name) {
    const char *colon = strchr(name, ':');
    if (!colon || strchr(colon + 1, ':') || !islower((unsigned char)*name)) return NULL;
    if (access(TRACEFS "/events", X_OK) == 0)
        return TRACEFS "/available_events lists the tracepoints";
    if (errno == EACCES)
        return "tracepoints are named in " TRACEFS ", which you may not read; use sudo";
    return "tracepoints need tracefs; run `sudo mount -t tracefs none " TRACEFS "`";
}

static bool happens_only_in_kernel(const struct perf_encoding *event) {
    return event->type == PERF_KIND_TRACEPOINT ||
           (event->type == PERF_KIND_SOFTWARE && (event->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                                                  event->config == PERF_COUNT_SW_CPU_MIGRATIONS));
}

static void apply_modifiers(const char *letters, struct perf_encoding *event) {
    uint32_t modes =
        (strchr(letters, 'u') ? PERF_IN_USER : 0) | (strchr(letters, 'k') ? PERF_IN_KERNEL : 0);
    if (modes) event->flags = (event->flags & PRECISION_MASK) | modes;
    if (happens_only_in_kernel(event)) event->flags = PERF_IN_USER | PERF_IN_KERNEL;
    bool wants_best = strchr(letters, 'P') != NULL;
    uint32_t precision = wants_best ? 3 : 0;
    for (const char *at = letters; *at; at++) precision += *at == 'p' && precision < 3;
    if (precision)
        event->flags = (event->flags & ~(uint32_t)PRECISION_MASK) | precision
                                                                        << PERF_PRECISION_SHIFT;
    while (wants_best && event->flags & PRECISION_MASK && open_once(event, (struct period){0}))
        event->flags -= 1 << PERF_PRECISION_SHIFT;
}

enum pfm_answer perf_resolve(const char *name, struct perf_encoding *out, const char **why) {
    const char *colon = strrchr(name, ':');
    const char *letters = colon && !colon[1 + strspn(colon + 1, "ukpP")] ? colon + 1 : NULL;
    char *base = xstrndup(name, letters ? (size_t)(colon - name) : strlen(name));
    enum pfm_answer answer = find_generic(base, out) || find_tracepoint(base, out)
                                 ? PFM_FOUND
                                 : pfm_encode(base, out, why);
    if (answer != PFM_FOUND && answer != PFM_MALFORMED) *why = advise_on_tracepoint(base);
    free(base);
    if (answer == PFM_FOUND) apply_modifiers(letters ? letters : "", out);
    return answer;
}

static bool explain_refusal(const struct perf_encoding *event, struct error *err) {
    long needed = event->flags & PERF_IN_KERNEL ? 1 : 2;
    long paranoid = 0;
    if (proc_read_number("/proc/sys/kernel/perf_event_paranoid", &paranoid) && paranoid > needed)
        return error_set(err,
                         "perf_event_paranoid is %ld, which forbids it; run "
                         "`sudo sysctl kernel.perf_event_paranoid=%ld`",
                         paranoid, needed);
    return error_set(err,
                     "a security policy forbids it, although perf_event_paranoid (%ld) does not; "
                     "allow perf_event_open, in a container with --cap-add PERFMON",
                     paranoid);
}

static bool validate_rate(const struct perf_encoding *event, struct period period,
                          struct error *err) {
    long most = MAX_HERTZ;
    if (!proc_read_number("/proc/sys/kernel/perf_event_max_sample_rate", &most) || most > MAX_HERTZ)
        most = MAX_HERTZ;
    if (period.is_frequency)
        return period.amount <= (uint64_t)most ||
               error_set(err, "its frequency is too high; give at most @f%ld", most);
    if (!period.amount || perf_is_occasional(event)) return true;
    uint64_t least = perf_is_clock(event) ? 1000000000 / MAX_HERTZ : LEAST_HARDWARE_PERIOD;
    return period.amount >= least ||
           error_set(err, "its period is too short; give at least @%ju%s", (uintmax_t)least,
                     perf_is_clock(event) ? " (nanoseconds)" : "");
}

bool perf_try(const struct perf_encoding *event, struct period period, struct error *err) {
    if (!validate_rate(event, period, err)) return false;
    int failure = open_once(event, period);
    if (!failure) return true;
    if (failure == EACCES || failure == EPERM) return explain_refusal(event, err);
    if (failure == ENOSYS)
        return error_set(err, "this kernel or sandbox has no perf events, whatever "
                              "perf_event_paranoid says; use CPUTIME, which needs none");
    if (failure == ENOENT || failure == EOPNOTSUPP || failure == ENODEV)
        return error_set(err,
                         "this machine has no such counter%s, as is usual in a virtual one; "
                         "use CPUTIME",
                         event->flags & PRECISION_MASK ? " with that precision" : "");
    return error_set(err, "the kernel cannot sample it for a thread (%s); choose another",
                     strerror(failure));
}
