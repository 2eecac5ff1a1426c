/* A plugin that uses all of source.h. probed.c drives it through getpriority(which, who). */
#include <cairn/source.h>
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>

#include "probed.h"

#ifndef VERSION
#define VERSION CAIRN_SOURCE_VERSION
#endif
#ifndef EVENTS
#define EVENTS "PROBE,SECOND"
#endif

enum { HITS, BITS, LEAST, HANDED };
static cairn_group group;
static cairn_context saved;
static int (*real_getpriority)(int which, id_t who);

static uint64_t either(uint64_t stored, uint64_t value) { return stored | value; }

static void count(cairn_context path) { cairn_add(path, group, HITS, 1); }

static void on_signal(int number, siginfo_t *info, void *context) {
    (void)number, (void)info;
    if (!cairn_enter_signal()) return;
    count(cairn_sample_signal(context));
    errno = EDOM;
    raise(SIGUSR2); /* finds the second thread context taken */
    cairn_leave();
}

static void add_to_heap(uint64_t bytes) {
    cairn_group heap;
    unsigned column;
    if (cairn_has_event("MEMLEAK") && !cairn_has_event("MMAP") &&
        !cairn_find_metric("leaked_bytes", &heap, &column) &&
        cairn_find_metric("alloc_bytes", &heap, &column))
        cairn_add(cairn_sample(0), heap, column, bytes);
}

static int command(int which, id_t value) {
    if (which < FIRST_COMMAND || !cairn_enter()) return real_getpriority(which, value);
    int *calls = cairn_thread_data(&cairn_plugin);
    int result = ++*calls;
    errno = EDOM;
    if (which == COMBINE) {
        cairn_context path = cairn_sample(0);
        count(path);
        cairn_add(path, group, BITS, value);
        cairn_add(path, group, LEAST, value);
    }
    if (which == SAVE) saved = cairn_sample(0);
    if (which == ADD_TO_SAVED) cairn_add(saved, group, HANDED, value);
    if (which == GRAFT)
        count(cairn_graft(cairn_extend(CAIRN_ROOT, cairn_synthetic_frame("<grafted>")), saved));
    if (which == PUSH)
        cairn_push_frame(cairn_logical_frame("script_function", "script.x", 7),
                         (char *)__builtin_frame_address(0) + 16);
    if (which == POP) cairn_pop_frame();
    if (which == ADD_TO_HEAP) add_to_heap(value);
    for (id_t i = 0; which == CHATTER && i < value; i++) cairn_debug("chatter", "word");
    cairn_leave();
    return result;
}

static bool claim(const char *event, const char *period) {
#ifdef CRASHES
    raise(SIGSEGV);
#endif
    return strstr(EVENTS, event) && strcmp(period, "bad") != 0;
}

static const char *implies(const char *event) { return strcmp(event, "SECOND") ? NULL : "MEMLEAK"; }

static void process_start(bool forked) {
    const struct cairn_metric metrics[] = {
        [HITS] = {.name = "hits", .flags = CAIRN_COUNTS_SAMPLES},
        [BITS] = {.name = "bits", .combine = CAIRN_MAX, .update = either},
        [LEAST] = {.name = "least", .combine = CAIRN_MIN},
        [HANDED] = {.name = "handed"}};
    group = cairn_declare("PROBE", metrics, 4);
    cairn_debug("life", forked ? "process_start(forked)" : "process_start");
    if (forked) return;
    void (*unused)(void);
    if (!cairn_intercept("getpriority", (cairn_function)command, &real_getpriority) ||
        cairn_intercept("malloc", (cairn_function)command, &unused) ||
        cairn_intercept("no_such_function", (cairn_function)command, &unused))
        cairn_note(CAIRN_WARNING, "cairn_intercept gave a wrong answer");
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO};
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGUSR2, &action, NULL);
}

// clang-format off
#define CALLBACKS(X)                                                                        \
    X(process_end)                                                                          \
    X(thread_start) X(thread_end) X(before_thread_create) X(pause) X(resume) X(before_fork) \
        X(after_fork) X(before_exec) X(exec_failed) X(before_load)
// clang-format on
#define DEFINE(name) \
    static void on_##name(void) { cairn_debug("life", #name); }
#define LIST(name) .name = on_##name,
CALLBACKS(DEFINE)

const struct cairn_source cairn_plugin = {.version = VERSION,
                                          .flags = CAIRN_SOURCE_EAGER_AFTER_FORK,
                                          .events = EVENTS,
                                          .thread_data_size = sizeof(int),
                                          .claim = claim,
                                          .implies = implies,
                                          .process_start = process_start,
                                          CALLBACKS(LIST)};
