#include "launch/run/launch.h"

#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/progress.h"
#include "base/text.h"
#include "format/events.h"
#include "format/settings.h"
#include "format/staging.h"
#include "launch/closing_report.h"
#include "launch/events/events.h"
#include "launch/events/itt.h"
#include "launch/interruptible_wait.h"
#include "launch/monitor/recordings.h"
#include "launch/monitor/resolver.h"
#include "launch/monitor/sampler.h"
#include "launch/monitor/thread_names.h"
#include "launch/run/child.h"
#include "launch/run/descriptors.h"
#include "launch/run/job_check.h"
#include "launch/run/preload.h"
#include "launch/run/program.h"
#include "launch/run/ranks.h"
#include "launch/run/seccomp_probe.h"
#include "launch/run/staging.h"

/* Reading libc's debug file adds about a hundredth to a run that has lasted this long. */
#define LONG_RUN (5 * SECOND)
/* For a process that the run has signalled: to die of that, or to shut down and be scanned. */
#define TIME_TO_DIE (SECOND / 2)
#define TIME_TO_SHUT_DOWN (10 * SECOND)

struct run {
    struct program program;
    struct run_directory output;
    struct rank rank;
    struct staging staging;
    struct child child;
    struct recordings recordings;
    struct resolver resolver;
    uint64_t start_ns;
};

static void update_files(struct run *run) {
    recordings_update(&run->recordings);
    if (run->recordings.known.count) run_directory_release(&run->output);
}

static void read_addresses(struct run *run) { recordings_want_names(&run->recordings); }
static void take_samples(struct run *run) { sampler_read(&run->recordings); }
static void save_samples(struct run *run) { sampler_save(&run->recordings); }
static void read_thread_names(struct run *run) { thread_names_read(&run->recordings); }
static void release_binaries(struct run *run) { names_release_unused(run->resolver.names); }

static void advance_names(struct run *run) {
    if (run->rank.folder) return; /* one rank will, for all */
    bool is_long = clock_now() - run->start_ns > LONG_RUN;
    resolver_advance(&run->resolver, is_long ? NAMES_EFFORT_LOCAL : NAMES_EFFORT_QUICK);
}

/* What we do while the program runs. A task's interval is a quarter of the run's age, within its
 * bounds, and longer if the task would otherwise take over a fiftieth of a core. */
static const struct task {
    void (*perform)(struct run *run);
    uint64_t shortest_ns, longest_ns;
} tasks[] = {
    {update_files, 2 * MILLISECOND, 100 * MILLISECOND},
    {read_addresses, 4 * MILLISECOND, 500 * MILLISECOND},
    {advance_names, 4 * MILLISECOND, 500 * MILLISECOND},
    {take_samples, 16 * MILLISECOND, 40 * MILLISECOND},
    {save_samples, 450 * MILLISECOND, SECOND},
    {read_thread_names, 50 * MILLISECOND, SECOND},
    {release_binaries, 5 * SECOND, 5 * SECOND},
};

/* Returns when it is next due. */
static uint64_t perform_task(struct run *run, const struct task *task) {
    enum { COST_FACTOR = 50 };
    uint64_t before = clock_read(CLOCK_THREAD_CPUTIME_ID);
    task->perform(run);
    uint64_t rest = (clock_read(CLOCK_THREAD_CPUTIME_ID) - before) * COST_FACTOR;
    uint64_t now = clock_now();
    uint64_t interval = (now - run->start_ns) / 4;
    if (interval < task->shortest_ns) interval = task->shortest_ns;
    if (interval > task->longest_ns) interval = task->longest_ns;
    if (rest > SECOND) rest = SECOND; /* or a backlog would only grow */
    return now + (rest > interval ? rest : interval);
}

static void watch(struct run *run) {
    alloc_expect_repeats();
    uint64_t due[COUNT_OF(tasks)];
    for (size_t i = 0; i < COUNT_OF(tasks); i++) due[i] = run->start_ns + tasks[i].shortest_ns;
    for (;;) {
        size_t next = 0;
        for (size_t i = 1; i < COUNT_OF(tasks); i++)
            if (due[i] < due[next]) next = i;
        if (child_wait(&run->child, due[next])) return;
        due[next] = perform_task(run, &tasks[next]);
    }
}

/* A script that ends with `kill $server` does not wait, and a process that runs passes no check. */
static void await_signalled(struct recordings *recordings, bool is_checked) {
    struct wait wait = {clock_now(), is_checked ? TIME_TO_SHUT_DOWN : TIME_TO_DIE};
    while (recordings_have_signalled(recordings) && wait_continues(wait)) {
        if (wait_is_told_to_stop()) wait.limit_ns = TIME_TO_DIE;
        recordings_finish(recordings);
    }
    /* One may have made its file, or ended, since the last look. */
    if (recordings->signalled.pids.count) recordings_finish(recordings);
}

static void finish_files(struct run *run, bool is_checked) {
    enum { GRACE_STEPS = 10, GRACE_STEP_US = 10000 };
    struct recordings *recordings = &run->recordings;
    recordings_finish(recordings);
    /* The signal that ended the program is probably ending its children too. */
    for (int i = 0; i < GRACE_STEPS && recordings->open.count && WIFSIGNALED(run->child.status);
         i++) {
        usleep(GRACE_STEP_US);
        recordings_finish(recordings);
    }
    await_signalled(recordings, is_checked);
    recordings_remove_blank(recordings);
    recordings_want_names(recordings);
    sampler_save(recordings);
}

static void save_names(struct run *run, struct error *err) {
    resolver_finish(&run->resolver);
    run_directory_save_names(&run->output, run->output.run, run->resolver.names, err);
}

static void warn_about_files(const struct run *run, const struct error *names_failure) {
    const struct recordings *all = &run->recordings;
    const char *shown = run->output.shown;
    if (all->rescued || all->removed)
        text_complain(
            "warning: %s was removed or emptied during the run: %zu profiles were saved "
            "again, and %zu lost, as are any of later processes; give -o a directory that "
            "the program leaves alone",
            shown, all->rescued, all->removed);
    else if (run_directory_was_removed(&run->output))
        text_complain("warning: %s was removed during the run, with the profiles that were in it; "
                      "give -o a directory that the program leaves alone",
                      shown);
    if (all->failure.text[0])
        text_complain("warning: a profile was left as its process wrote it: %s", all->failure.text);
    else if (names_failure->text[0])
        text_complain("warning: the profile needs its binaries for names: %s", names_failure->text);
    char *quoted = text_quoted(shown);
    if (all->open.count)
        text_complain(
            "%zu %s still running (pid %u%s) and recording into %s; `cairn report %s` reads "
            "it at any time",
            all->open.count, all->open.count == 1 ? "process is" : "processes are",
            all->open.items[0].pid, all->open.count == 1 ? "" : " and others", shown, quoted);
    free(quoted);
}

static void warn_nothing_recorded(const struct run *run) {
    if (access(run->output.path, W_OK) != 0)
        text_complain(
            "warning: nothing was recorded, as %s was removed or made read-only; give -o a "
            "directory that the program leaves alone",
            run->output.shown);
    else if (getenv(SETTING_PROCESS_FRACTION))
        text_complain("nothing was recorded, as no process was drawn; each had a chance of %s",
                      getenv(SETTING_PROCESS_FRACTION));
    else
        text_complain("warning: nothing was recorded: %s ended before cairn was loaded into it, or "
                      "could not create a file in %s; check that it starts without cairn, the free "
                      "disk space and `ulimit -a`",
                      run->program.path, run->output.shown);
}

/* A job gets one report: from the last rank to end if that is cheap, or else on request. */
static void print_report(const struct run *run, const struct launch_options *options) {
    bool quiet = options->quiet;
    const struct rank *rank = &run->rank;
    bool of_job = rank->ends_job && !quiet;
    bool defers = rank->folder && !of_job;
    closing_report(&(struct closing){.directory = run->output.shown,
                                     .run = of_job ? NULL : run->output.run,
                                     .names = run->resolver.names,
                                     .quiet = quiet || defers,
                                     .loader = run->recordings.loader,
                                     .rules = options->check ? options->check->rules : NULL,
                                     .fold = options->fold});
    if (quiet || !defers || rank->place.rank) return;
    char *shown = text_quoted(run->output.shown);
    text_complain("the ranks record into %s | next: cairn report %s", shown, shown);
    free(shown);
}

static void finish(struct run *run, const struct launch_options *options) {
    struct error names_failure = {0};
    progress_show("finishing the profile", 0, 0);
    finish_files(run, options->check != NULL);
    bool has_files = run->recordings.known.count > run->recordings.removed;
    if (has_files && !run->rank.folder) save_names(run, &names_failure);
    staging_end(&run->staging, &run->output);
    run_directory_release(&run->output);
    if (run->rank.folder) rank_save_names(&run->rank, &run->output, &run->resolver, &names_failure);
    progress_end();
    if (!has_files) {
        warn_nothing_recorded(run);
        return;
    }
    print_report(run, options);
    warn_about_files(run, &names_failure);
}

static int withdraw(struct run *run, int status) {
    staging_end(&run->staging, &run->output);
    rank_withdraw(&run->rank);
    run_directory_withdraw(&run->output);
    return status;
}

static int start(struct run *run, const struct launch_options *options, environment *variables,
                 struct error *err) {
    int status = program_find(options->command[0], &run->program, err);
    if (status) return status;
    if (!preload_runtime(variables, &run->program, err) ||
        !rank_prepare(&run->rank, &run->output, options->output, options->command[0], err))
        return LAUNCH_FAILED;
    if (!staging_begin(&run->staging, &run->output, err)) return withdraw(run, LAUNCH_FAILED);
    if (options->check) job_check_begin(options->check, &run->rank);
    environment_set(variables, SETTING_OUTPUT, run->output.path);
    if (run->staging.home) environment_set(variables, SETTING_STAGED_FOR, run->staging.home);
    environment_set(variables, SETTING_EVENTS, options->events);
    if (events_perf_setting()) environment_set(variables, SETTING_PERF, events_perf_setting());
    itt_announce_runtime(variables, options->events);
    environment_set(variables, SETTING_RUN, run->output.run);
    seccomp_probe_announce(variables);

    struct names *names = names_new();
    names_keep_files_open(names, run->program.binary);
    run->resolver.names = names;
    run->recordings =
        (struct recordings){.output = &run->output, .child = &run->child, .names = names};
    if (!options->quiet && !run->rank.folder)
        run->recordings.loader = loader_new(LOAD_FOR_CLOSING, names);
    status = child_start(&run->child, run->program.path, options->command, variables->items, err);
    run->start_ns = clock_now();
    return status ? withdraw(run, status) : 0;
}

int launch(const struct launch_options *options, struct error *err) {
    /* The names are never freed: that would only delay the prompt, and a thread may be at them. */
    static struct run run;
    descriptors_reserve_standard();
    environment variables = environment_inherit();
    int status = start(&run, options, &variables, err);
    environment_free(&variables);
    if (!status) {
        watch(&run);
        child_release();
        finish(&run, options);
        if (options->check)
            job_check_end(options->check, &run.rank, &run.output, run.child.status == 0, err);
        status = child_mirror_exit(&run.child);
    }
    recordings_free(&run.recordings);
    rank_free(&run.rank);
    run_directory_free(&run.output);
    program_free(&run.program);
    return status;
}
