/* A cairn plugin to copy. It shows which call paths flush streams; FLUSH@N samples every Nth call.
 * cairn/source.h describes all the calls, and docs/instrumenting.md the ideas.
 *
 *     cc -shared -fPIC -O2 $(pkg-config --cflags cairn) template.c -o template.so
 *     cairn run --plugin template.so -e FLUSH -- ./program
 */
#include <cairn/source.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* 1. The metrics. Those that have no formula get columns, in this order. They then appear in every
 * view and export. One should count the samples, for the statistics. */
enum { FLUSHES, FAILURES, SAMPLES };

static struct cairn_metric metrics[] = {
    [FLUSHES] = {.name = "flushes", .description = "calls to fflush"},
    [FAILURES] = {.name = "failed_flushes", .description = "calls to fflush that failed"},
    [SAMPLES] = {.name = "flush_samples", .flags = CAIRN_COUNTS_SAMPLES | CAIRN_HIDDEN},
    {.name = "good_flushes", .description = "the others", .formula = "flushes - failed_flushes"},
};

static cairn_group group;
static uint64_t period = 1;

/* Each thread gets one of these, zeroed. */
struct per_thread {
    uint64_t calls;
};

/* 2. The events. This is offered each -e EVENT@PERIOD, in capitals. Refusing a bad period stops the
 * run before the program starts. */
static bool claim(const char *event, const char *text) {
    if (strcmp(event, "FLUSH") != 0) return false;
    if (!text[0]) return true;
    period = strtoull(text, NULL, 10);
    return !text[strspn(text, "0123456789")] && period >= 1 && period <= 1000000000;
}

/* 3. The trigger: here, an intercepted function. A signal handler would use cairn_enter_signal and
 * cairn_sample_signal instead. */
static int (*real_fflush)(FILE *stream);

static int flush(FILE *stream) {
    int result = real_fflush(stream);
    /* This fails when cairn itself is the caller. Leaving restores errno. */
    if (!cairn_enter()) return result;
    struct per_thread *thread = cairn_thread_data(&cairn_plugin);
    if (thread && ++thread->calls % period == 0) {
        cairn_context path = cairn_sample(0);
        cairn_add(path, group, FLUSHES, period);
        cairn_add(path, group, FAILURES, result == 0 ? 0 : period);
        cairn_add(path, group, SAMPLES, 1);
    }
    cairn_leave();
    return result;
}

/* 4. The life cycle. A forked child has a new profile, so it declares its metrics again; but it
 * keeps the interceptions. */
static void process_start(bool forked) {
    metrics[FLUSHES].flags = metrics[FAILURES].flags = period > 1 ? CAIRN_ESTIMATED : 0;
    metrics[FLUSHES].period = period;
    group = cairn_declare("FLUSH", metrics, sizeof metrics / sizeof metrics[0]);
    if (!forked && !cairn_intercept("fflush", (cairn_function)flush, &real_fflush))
        cairn_note(CAIRN_WARNING, "fflush could not be intercepted, so its calls are missing");
}

static void thread_end(void) {
    cairn_debug("flush", "a thread has ended"); /* with --debug flush, for --view log */
}

/* 5. The one symbol that cairn looks for. A source with a timer would arm it in thread_start, and
 * have thread_end, pause, resume, before_exec and exec_failed stop and start it. */
const struct cairn_source cairn_plugin = {
    .version = CAIRN_SOURCE_VERSION,
    .events = "FLUSH",
    .thread_data_size = sizeof(struct per_thread),
    .claim = claim,
    .process_start = process_start,
    .thread_end = thread_end,
};
