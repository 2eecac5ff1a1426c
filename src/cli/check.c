#include "cli/check.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/output.h"
#include "base/units.h"
#include "features/check/text.h"
#include "report/notices.h"
#include "report/text/output_buffer.h"

#define GENERATE "gen-suppressions"

const struct option_spec check_options[] = {
    {"max", 0, "METRIC=SIZE", "a budget, such as peak_bytes=200MiB or lost_bytes=0", true, NULL},
    {"baseline", 0, "PROFILE", "fail if a figure has grown since this profile", false, NULL},
    {"tolerance", 0, "[METRIC=]AMOUNT", "the growth to allow, such as 10% or 1MiB (default: 5%)",
     true, NULL},
    {"metric", 'm', "METRIC", "compare only this with the baseline", true, NULL},
    {"suppressions", 0, "FILE", "known leaks, in LeakSanitizer's or Valgrind's format", true, NULL},
    {"list-unused", 0, NULL, "name every rule that excused nothing", false, NULL},
    {GENERATE, 0, "FILE", "write rules for the leaks that remain", false, NULL},
    {"junit", 0, "FILE", "write the result as JUnit XML too", false, NULL},
    {"limit", 'n', "N", "the processes and call paths to show for a failure (default: 10)", false,
     NULL},
    {0},
};

bool check_is_asked_for(const struct arguments *arguments) {
    for (const struct option_spec *option = check_options; option->name; option++)
        if (arguments_has(arguments, option->name)) return true;
    return false;
}

static struct limit split_limit(const char *text) {
    const char *equals = strchr(text, '=');
    if (!equals) return (struct limit){NULL, text};
    text += strspn(text, " \t");
    size_t length = (size_t)(equals - text);
    while (length && strchr(" \t", text[length - 1])) length--;
    return (struct limit){xstrndup(text, length), equals + 1};
}

static bool is_amount(const char *text) {
    int64_t value;
    return units_parse(text, UNIT_BYTES, &value) || units_parse(text, UNIT_NANOSECONDS, &value);
}

static bool read_budget(struct check_rules *rules, const char *text, struct error *err) {
    struct limit budget = split_limit(text);
    VEC_PUSH(rules->budgets, budget);
    return (budget.metric && *budget.metric && is_amount(budget.amount)) ||
           error_set(err,
                     "'%.100s' is not a budget; write METRIC=SIZE, as in peak_bytes=1.5GiB, "
                     "alloc_count=5000 or cpu_time=2s",
                     text);
}

/* A bare number for all metrics might be meant as a percentage, a fraction or bytes. */
static bool read_tolerance(struct check_rules *rules, const char *text, struct error *err) {
    struct limit tolerance = split_limit(text);
    VEC_PUSH(rules->tolerances, tolerance);
    double fraction;
    bool is_bare =
        !tolerance.metric && !text[strspn(text, "0123456789., ")] && strcmp(text, "0") != 0;
    return units_parse_percentage(tolerance.amount, &fraction) ||
           (is_amount(tolerance.amount) && !is_bare) ||
           error_set(err, "'%.100s' is not a tolerance; write 10%%, 1MiB or alloc_count=100", text);
}

static bool is_same_file(const char *a, const char *b) {
    struct stat first;
    struct stat second;
    return b && stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static bool read_option(struct check_request *request, const struct given_option *given,
                        struct error *err) {
    const char *name = given->spec->name;
    if (!strcmp(name, "max")) return read_budget(&request->rules, given->value, err);
    if (!strcmp(name, "suppressions")) {
        if (is_same_file(given->value, arguments_value(request->arguments, GENERATE)))
            return error_set(err,
                             "--" GENERATE " would replace the rules in %s; write to another "
                             "file, and append that",
                             given->value);
        return suppressions_read(&request->rules.suppressions, given->value, err);
    }
    if (strcmp(name, "metric") != 0 && strcmp(name, "tolerance") != 0) return true;
    if (!arguments_has(request->arguments, "baseline"))
        return error_set(err, "--%s needs a profile to compare with; add --baseline PROFILE", name);
    if (!strcmp(name, "tolerance")) return read_tolerance(&request->rules, given->value, err);
    VEC_PUSH(request->rules.compared, given->value);
    return true;
}

bool check_request_open(struct check_request *request, const struct arguments *arguments,
                        struct error *err) {
    *request =
        (struct check_request){.arguments = arguments, .fold = input_fold_options(arguments)};
    request->rules.lists_unused = arguments_has(arguments, "list-unused");
    VEC_EACH(given, arguments->options)
        if (!read_option(request, given, err)) return false;
    if (!arguments_number(arguments, "limit", 1, &request->limit, err)) return false;
    const char *baseline = arguments_value(arguments, "baseline");
    if (!baseline) return true;
    if (!input_open(&request->baseline, baseline, arguments, err)) return false;
    request->rules.baseline = &request->baseline.selection;
    return true;
}

void check_request_close(struct check_request *request) {
    struct check_rules *rules = &request->rules;
    VEC_EACH(budget, rules->budgets) free(budget->metric);
    VEC_EACH(tolerance, rules->tolerances) free(tolerance->metric);
    VEC_FREE(rules->budgets);
    VEC_FREE(rules->tolerances);
    VEC_FREE(rules->compared);
    suppressions_free(&rules->suppressions);
    fold_options_free(&request->fold);
    if (rules->baseline) input_close(&request->baseline);
}

/* In one write, as standard error has no buffer and other ranks may share it. */
static void render(const struct check_request *request, const struct check *check, FILE *out,
                   void (*view)(struct report *, const struct check *)) {
    struct report report;
    report_init(&report, check->suppressed.selection, out);
    report.limit = request->limit;
    report.fold = &request->fold;
    struct output_buffer buffer;
    output_buffer_begin(&buffer, &report.screen);
    view(&report, check);
    output_buffer_end(&buffer, &report.screen);
    output_buffer_finish(&buffer, &report.screen, true);
    report_free(&report);
}

static bool save(const struct check_request *request, const struct check *check, const char *path,
                 void (*view)(struct report *, const struct check *), struct error *err) {
    struct output output;
    if (!path) return true;
    if (!output_open(&output, path, false, err)) return false;
    render(request, check, output.stream, view);
    return output_close(&output, true, err);
}

static void print(const struct check_request *request, const struct check *check,
                  enum check_printing printing) {
    if (printing == PRINT_AS_COMMAND) {
        const char *junit = check_junit_file(request);
        const char *rules = check_rules_file(request);
        bool stdout_is_taken = (junit && !strcmp(junit, "-")) || (rules && !strcmp(rules, "-"));
        notices_complain(check->suppressed.selection);
        fold_options_complain(&request->fold, check->suppressed.selection->profile);
        render(request, check, stdout_is_taken ? stderr : stdout, check_print);
        return;
    }
    /* Otherwise the closing report has said it. */
    if (printing == PRINT_AFTER_RUN && arguments_has(request->arguments, "quiet"))
        fold_options_complain(&request->fold, check->suppressed.selection->profile);
    bool is_quiet = check->outcome == CHECK_PASSED && arguments_has(request->arguments, "quiet") &&
                    !check->suppressed.carried.problems.texts.count;
    if (printing == PRINT_AFTER_RUN ? !is_quiet
                                    : printing == PRINT_FAILURE && check->outcome == CHECK_FAILED)
        render(request, check, stderr, check_print);
}

const char *check_junit_file(const struct check_request *request) {
    return arguments_value(request->arguments, "junit");
}

const char *check_rules_file(const struct check_request *request) {
    return arguments_value(request->arguments, GENERATE);
}

/* What goes to a device or a pipe cannot be taken back. */
static bool can_be_replaced(const char *path) {
    struct stat status;
    return strcmp(path, "-") != 0 && (stat(path, &status) != 0 || S_ISREG(status.st_mode));
}

static const char *if_due(const char *path, enum check_writing writing) {
    bool is_due = path && (writing == WRITE_FINAL || can_be_replaced(path));
    return is_due ? path : NULL;
}

static bool write_files(const struct check_request *request, const struct check *check,
                        const struct check_task *task, struct error *err) {
    const char *junit = task->skips_junit ? NULL : if_due(check_junit_file(request), task->writing);
    const char *rules = task->skips_rules ? NULL : if_due(check_rules_file(request), task->writing);
    return save(request, check, junit, check_write_junit, err) &&
           (!rules || selection_choose_metric(check->suppressed.selection, "lost_bytes", err)) &&
           save(request, check, rules, check_write_suppressions, err);
}

static void write_pending(const char *path, bool creates, void (*view)(FILE *)) {
    struct output output;
    struct error ignored; /* the check will tell, unless the program makes the folder */
    if (!path || !can_be_replaced(path) || (!creates && access(path, F_OK) != 0) ||
        !output_open(&output, path, false, &ignored))
        return;
    view(output.stream);
    output_close(&output, true, &ignored);
}

void check_request_reset(const struct check_request *request, bool of_job) {
    write_pending(check_junit_file(request), of_job, check_write_pending_junit);
    if (of_job) write_pending(check_rules_file(request), false, check_write_pending_suppressions);
}

int check_request_perform(const struct check_request *request, const struct check_task *task,
                          struct error *err) {
    static const int statuses[] = {[CHECK_PASSED] = STATUS_OK,
                                   [CHECK_UNKNOWN] = STATUS_BAD_INPUT,
                                   [CHECK_FAILED] = STATUS_CHECK_FAILED};
    struct input input;
    if (!input_open_run(&input, task->location, task->run, request->arguments, err))
        return STATUS_BAD_INPUT;
    struct check check;
    bool ok = check_run(&check, &input.selection, &request->rules, err);
    check.job_is_incomplete |= task->writing == WRITE_INTERIM;
    if (ok) print(request, &check, task->printing);
    ok = ok && write_files(request, &check, task, err);
    int status = ok ? statuses[check.outcome] : STATUS_BAD_INPUT;
    check_free(&check);
    input_close(&input);
    return status;
}

static int run(const struct arguments *arguments, struct error *err) {
    struct check_request request;
    struct check_task task = {
        .location = arguments->operands[0], .printing = PRINT_AS_COMMAND, .writing = WRITE_FINAL};
    bool is_valid = check_request_open(&request, arguments, err);
    check_request_reset(&request, false);
    int status = is_valid ? check_request_perform(&request, &task, err) : STATUS_BAD_INPUT;
    check_request_close(&request);
    return status;
}

static const struct example examples[] = {
    {"cairn check", "fail if the newest run lost any memory"},
    {"cairn check --max lost_bytes=0 --max peak_bytes=200MiB --junit cairn.xml",
     "add a budget, and a file for the CI server"},
    {"cairn check new --baseline old --tolerance 10%", "fail on a regression"},
    {"cairn check --process unit_tests --suppressions known.supp",
     "one program of a run, less its known leaks"},
    {0},
};

const struct command command_check = {
    .name = "check",
    .summary = "fail if memory was lost, or a budget was exceeded",
    .operands = "[PROFILE]",
    .description =
        "Fails if anything is lost, and prints the guilty call paths. With --max or --baseline, it "
        "checks those limits instead; one on a peak holds for each process. " PROFILE_HELP "\n"
        "Exits with 0 if all is well, 1 if a limit is exceeded, and 2 if a figure that it needs is "
        "unknown, or the run or its baseline crashed, was killed or still runs.",
    .page = "check.md",
    .options = {check_options, filter_options, fold_options},
    .headings = {[1] = "Filters", [2] = "Folding"},
    .examples = examples,
    .max_operands = 1,
    .run = run,
};
