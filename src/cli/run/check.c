#include "cli/run/check.h"

#include "cli/check.h"
#include "launch/run/program.h"

/* As LeakSanitizer's. */
enum { STATUS_NOT_PASSED = 23 };

const struct option_spec run_check_options[] = {
    {.name = "check", .help = "then do as cairn check does; exit with 23 unless it passes"},
    {.name = "process",
     .letter = 'p',
     .value = "NAME",
     .help = "check only this program of those that the command starts",
     .repeats = true},
    {0},
};

struct pending_check {
    struct check_request request;
    bool has_begun;
    int status;
};

static void reset(void *context, bool of_job) {
    struct pending_check *check = context;
    check_request_reset(&check->request, of_job);
}

static bool check_own(void *context, const char *directory, const char *run, unsigned files,
                      struct error *err) {
    struct pending_check *check = context;
    struct check_task task = {
        directory, run, PRINT_AFTER_RUN, WRITE_FINAL, !(files & FILE_JUNIT), !(files & FILE_RULES)};
    check->has_begun = true;
    check->status = check_request_perform(&check->request, &task, err);
    return check->status == STATUS_OK;
}

/* The ranks may each be within a budget that their total exceeds. The last one then fails. */
static void check_job(void *context, const char *directory, const struct job_progress *job,
                      struct error *err) {
    struct pending_check *check = context;
    bool decides = job->is_over && job->all_passed;
    struct check_task task = {directory,
                              NULL,
                              decides ? PRINT_FAILURE : PRINT_NOTHING,
                              job->is_over ? WRITE_FINAL : WRITE_INTERIM,
                              !(job->files & FILE_JUNIT),
                              !(job->files & FILE_RULES)};
    struct error problem = {0};
    int status = check_request_perform(&check->request, &task, &problem);
    if (decides && status == STATUS_CHECK_FAILED) check->status = status;
    if (!job->is_over || !problem.text[0] || err->text[0]) return;
    *err = problem;
    check->status = status;
}

int launch_and_check(struct launch_options options, const struct arguments *arguments,
                     struct error *err) {
    if (!arguments_has(arguments, "check") && !arguments_has(arguments, "process") &&
        !check_is_asked_for(arguments))
        return launch(&options, err);

    struct arguments for_check = {0};
    VEC_EACH(given, arguments->options) {
        bool is_filter = strcmp(given->spec->name, "process") == 0;
        VEC_PUSH(for_check.options,
                 (struct given_option){is_filter ? &filter_options[FILTER_PROCESS] : given->spec,
                                       given->value});
    }
    struct pending_check check = {.status = STATUS_BAD_INPUT};
    bool is_valid = check_request_open(&check.request, &for_check, err);
    struct launch_check steps = {
        .files = {check_junit_file(&check.request), check_rules_file(&check.request)},
        .has_limits = check.request.rules.budgets.count || check.request.rules.baseline,
        .rules = &check.request.rules.suppressions,
        .reset = reset,
        .check_own = check_own,
        .check_job = check_job,
        .context = &check};
    options.check = &steps;
    int status = is_valid ? launch(&options, err) : LAUNCH_FAILED;
    if (!check.has_begun) reset(&check, false);
    check_request_close(&check.request);
    VEC_FREE(for_check.options);
    if (status || check.status == STATUS_OK) return status;
    return err->text[0] ? LAUNCH_FAILED : STATUS_NOT_PASSED;
}
