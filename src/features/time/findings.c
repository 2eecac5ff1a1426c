#include "features/time/findings.h"

#include "report/advice.h"

#define ALLOCATIONS                                                                \
    "malloc calloc realloc free cfree int_malloc int_free new new[] operator-new " \
    "operator?delete* "                                                            \
    "rust_alloc rust_dealloc rust_realloc"
#define COPIES "mem*cpy* memmove* str*cpy* strcat*"

static const struct advice_rule work[] = {
    {ALLOCATIONS, "allocate less here: reserve(), reuse objects, or move them", LANGUAGE_CPP},
    {ALLOCATIONS, "allocate less here: use with_capacity, reuse, or borrow", LANGUAGE_RUST},
    {ALLOCATIONS, .advice = "allocate less here: keep buffers and use them again"},
    {COPIES, "copy less here: pass by reference, or std::move", LANGUAGE_CPP},
    {COPIES, "copy less here: borrow in place of clone()", LANGUAGE_RUST},
    {COPIES, .advice = "copy less here: pass a pointer, or work in place"},
    {"strlen*", .advice = "keep each string's length, and do not count it again"},
    {"regcomp std::*basic_regex<*", .advice = "compile the pattern once, outside the loop"},
    {"std::*Rb_tree<* std::*map<>::find", "look up less often, or try std::unordered_map",
     LANGUAGE_CPP},
    {"qsort qsort_r std::*sort<* *slice::*::sort*",
     .advice = "sort once or less often, or compare more cheaply"},
    {"cxa_throw Unwind_RaiseException",
     .advice = "return errors that are common, and do not throw them"},
    {"read write pread* pwrite*", .advice = "read or write in larger pieces"},
    {0},
};

static const struct advice_rule waits[] = {
    {"*mutex_*lock* pthread_rwlock_*lock lll_lock_wait* *Mutex*::lock* *RwLock*::*",
     .advice = "hold this lock for less time, or split it"},
    {"pthread_cond_*wait* *sem_*wait* *Condvar::wait* std::*condition_variable::wait*",
     .advice = "unless this thread is idle, speed up the one that it waits for"},
    {"pthread_*join* std::*thread::join *JoinHandle*::join",
     .advice = "speed up the threads that this one joins, or share their work"},
    {"pthread_barrier_wait", .advice = "even out the work that the threads do before this barrier"},
    {"wait wait3 wait4 waitpid waitid system pclose",
     .advice = "speed up the child, or do other work while it runs"},
    {"sleep usleep *nanosleep* std::*this_thread::sleep_* std::thread::*sleep",
     .advice = "sleep less, or wait for the event itself"},
    {"poll ppoll select pselect epoll_*wait* accept accept4",
     .advice = "unless this thread is idle, speed up the other end"},
    {"fsync fdatasync msync", .advice = "sync less often, for several writes at once"},
    {"read readv pread* recv* write writev pwrite* send* connect",
     .advice = "move data in larger pieces, or work while waiting for it"},
    {0},
};

/* Where both were recorded, running and waiting say more than their sum. */
void find_slow(struct report *report, struct findings *findings, const struct finding_kind *kind) {
    if (report_metric(report, "block_time") && report_metric(report, "cpu_time")) return;
    findings_by_function(report, findings, kind);
}

static void advise_by(const struct report *report, struct finding *finding,
                      const struct advice_rule *rules) {
    const char *advice = advice_choose(report, finding, rules, ADVICE_ANY_DEPTH);
    if (advice && !finding->advice) finding->advice = xstrdup(advice);
}

void advise_hot(struct report *report, struct finding *finding) {
    advise_by(report, finding, work);
    if (report->profile->frames.items[finding->frame].line)
        advice_point_to(report, finding, "For the other lines", "--view lines --metric cpu_time");
}

void advise_waiting(struct report *report, struct finding *finding) {
    advise_by(report, finding, waits);
    struct sums *threads = report_sums(report, report_metric(report, "block_time"), BY_THREAD);
    struct ranking waiting = sums_rank(threads);
    if (waiting.count > 1)
        advice_point_to(report, finding, "For each thread's waits",
                        "--view threads --metric block_time");
    VEC_FREE(waiting);
    sums_free(threads);
}

void advise_slow(struct report *report, struct finding *finding) {
    advise_by(report, finding, waits);
    advise_by(report, finding, work);
}
