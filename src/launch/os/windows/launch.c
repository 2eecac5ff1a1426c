/* launch.c: a run on Windows. Names are looked up at the end: a binary that we had open could not
 * be replaced by the program. */
#include "launch/run/launch.h"

#include "base/progress.h"
#include "base/text.h"
#include "format/settings.h"
#include "launch/closing_report.h"
#include "launch/os/windows/child.h"
#include "launch/run_directory.h"
#include "store/directory.h"
#include "symbols/names.h"

enum { GRACE_STEPS = 10, GRACE_STEP_MS = 10 };

struct run {
    struct program program;
    struct run_directory output;
    struct child child;
    struct names *names;
    size_t files, running;
    struct error failure; /* the first */
};

static void note_failure(struct run *run, const struct error *err) {
    if (!run->failure.text[0]) run->failure = *err;
}

/* Only a parent learns how a process ended if it crashed, or if another ended it. */
static void add_childs_end(const struct child *child, struct process_record *process) {
    process->end = END_EXIT;
    process->end_code = child->exit_code;
    if (!process->end_ns && child->end_unix_ns > process->start_unix_ns)
        process->end_ns = child->end_unix_ns - process->start_unix_ns;
    if (!process->resident_peak) process->resident_peak = child->resident_peak;
}

static void finish_file(struct run *run, const char *path) {
    struct error err;
    struct image *image = image_open(path, &err);
    if (!image) return; /* the closing report says what is wrong with it */
    names_want(run->names, image);
    struct process_record process = *image_process(image);
    if (process.pid == run->child.pid) add_childs_end(&run->child, &process);
    if (image_is_running(image))
        run->running++;
    else if (!image_compact(image, &process, path, &err))
        note_failure(run, &err);
    image_close(image);
}

static void finish_files(struct run *run) {
    struct directory listing;
    struct error ignored;
    int grace = GRACE_STEPS;
    if (!directory_list(run->output.path, &listing, &ignored)) return;
    VEC_EACH(path, listing.profiles) {
        if (!text_starts(text_basename(*path), run->output.run)) continue;
        progress_show("finishing the profile", run->files++, listing.profiles.count);
        /* What ended the program, such as Ctrl-C, may be ending its children too. */
        for (; grace && image_file_is_running(*path); grace--) Sleep(GRACE_STEP_MS);
        finish_file(run, *path);
    }
    directory_free(&listing);
}

static void save_names(struct run *run) {
    struct error err;
    progress_show("finding names", 0, 0);
    names_resolve(run->names);
    if (!run_directory_save_names(&run->output, run->output.run, run->names, &err))
        note_failure(run, &err);
}

static void warn_nothing_recorded(const struct run *run) {
    const char *chance = getenv(SETTING_PROCESS_FRACTION);
    if (run->child.exit_code == (DWORD)STATUS_DLL_NOT_FOUND)
        text_complain("warning: nothing was recorded, as Windows could not find a DLL that %s "
                      "needs; put it beside the program, or in PATH",
                      run->program.binary);
    else if (chance)
        text_complain("nothing was recorded, as each process had a chance of only %s", chance);
    else
        text_complain("warning: nothing was recorded in %s; check that %s starts without cairn, "
                      "and that it can write there",
                      run->output.shown, run->program.path);
}

static void finish(struct run *run, const struct launch_options *options) {
    finish_files(run);
    if (run->files) save_names(run);
    progress_end();
    if (!run->files) {
        warn_nothing_recorded(run);
        return;
    }
    closing_report(&(struct closing){.directory = run->output.shown,
                                     .run = run->output.run,
                                     .names = run->names,
                                     .quiet = options->quiet,
                                     .rules = options->check ? options->check->rules : NULL,
                                     .fold = options->fold});
    if (run->failure.text[0])
        text_complain("warning: the profile was left unfinished: %s", run->failure.text);
    if (run->running)
        text_complain("%zu of the processes still record into %s; `cairn report` reads it at any "
                      "time",
                      run->running, run->output.shown);
}

static bool prepare_output(struct run *run, const char *given, struct error *err) {
    const char *name = text_basename(run->program.path);
    const char *ending = strrchr(name, '.');
    char *stem = xstrndup(name, ending ? (size_t)(ending - name) : strlen(name));
    char *path = given ? xstrdup(given) : NULL;
    for (char *slash = path; slash && (slash = strchr(slash, '\\'));) *slash = '/';
    bool fine = run_directory_prepare(&run->output, path, stem, err);
    free(path);
    free(stem);
    return fine;
}

static int start(struct run *run, const struct launch_options *options, struct error *err) {
    if (getenv(SETTING_START_PAUSED)) {
        error_set(err, "a program cannot resume recording on Windows; leave out --start-paused");
        return LAUNCH_FAILED;
    }
    int status = program_find(options->command[0], &run->program, err);
    if (status) return status;
    char *runtime = child_runtime_path(err);
    status = LAUNCH_FAILED;
    if (runtime && prepare_output(run, options->output, err)) {
        setenv(SETTING_OUTPUT, run->output.path, 1);
        setenv(SETTING_EVENTS, options->events, 1);
        setenv(SETTING_RUN, run->output.run, 1);
        status = child_start(&run->child, &run->program, options->command, runtime, err);
        if (status) run_directory_withdraw(&run->output);
    }
    free(runtime);
    return status;
}

int launch(const struct launch_options *options, struct error *err) {
    struct run run = {.names = names_new()};
    const struct launch_check *check = options->check;
    if (check) check->reset(check->context, false);
    int status = start(&run, options, err);
    if (!status) {
        child_wait(&run.child);
        finish(&run, options);
        fflush(stderr);
        if (check)
            check->check_own(check->context, run.output.shown, run.output.run, ALL_CHECK_FILES,
                             err);
        status = (int)run.child.exit_code;
    }
    names_free(run.names);
    run_directory_free(&run.output);
    program_free(&run.program);
    return status;
}
