/* run.c: cairn run. */
#include <stdint.h>

#include "cli/check.h"
#include "cli/command.h"
#include "cli/events.h"
#include "cli/run/check.h"
#include "cli/run/control.h"
#include "cli/run/examples.h"
#include "cli/run/hpcrun.h"
#include "launch/events/events.h"
#include "launch/events/itt.h"
#include "launch/run/launch.h"
#include "launch/run/program.h"

static bool read_events(const struct arguments *arguments, char **events, struct error *err) {
    const char *given;
    for (size_t i = 0; (given = arguments_nth(arguments, "event", i)); i++)
        if (!events_add(events, given, err)) return false;
    return *events || events_add(events, events_describe(0, NULL), err);
}

static bool read_collector(const struct arguments *arguments, struct error *err) {
    const char *collector = arguments_value(arguments, "itt-collector");
    return !collector || itt_use_collector(collector, err);
}

static int run_adapted(const struct arguments *arguments, struct error *err) {
    char *events = NULL;
    int status = LAUNCH_FAILED;
    if (arguments_has(arguments, "list-events")) {
        events_list(stdout, false, NULL);
        return STATUS_OK;
    }
    struct fold_options fold = input_fold_options(arguments);
    if (!arguments->operand_count)
        error_set(err, "there is no command to run; write it last, as in cairn run -- ./program");
    else if (run_control_apply(arguments, err) && read_events(arguments, &events, err) &&
             run_control_validate_events(arguments, events, err) && read_collector(arguments, err))
        status =
            launch_and_check((struct launch_options){.command = arguments->operands,
                                                     .events = events,
                                                     .output = arguments_value(arguments, "output"),
                                                     .quiet = arguments_has(arguments, "quiet"),
                                                     .fold = &fold},
                             arguments, err);
    free(events);
    fold_options_free(&fold);
    return status;
}

extern const struct command command_run;

static int run(const struct arguments *given, struct error *err) {
    struct arguments arguments = {.operands = given->operands,
                                  .operand_count = given->operand_count};
    VEC_EACH(option, given->options) VEC_PUSH(arguments.options, *option);
    int status =
        hpcrun_adapt(&arguments, &command_run, err) ? run_adapted(&arguments, err) : LAUNCH_FAILED;
    VEC_FREE(arguments.options);
    return status;
}

static const struct option_spec options[] = {
    {.name = "event",
     .letter = 'e',
     .value = "EVENT",
     .help = "what to record (default: MEMLEAK)",
     .repeats = true,
     .choice = events_describe},
    {.name = "list-events", .letter = 'L', .help = "list all events, as cairn events does"},
    {.name = "output",
     .letter = 'o',
     .value = "DIR",
     .help = "a new or empty directory, which a job's ranks share (default: cairn-PROGRAM-PID, or "
             "cairn-job-ID)"},
    {.name = "quiet", .letter = 'q', .help = "print only warnings"},
    {.name = "itt-collector",
     .value = "FILE",
     .help = "also tell this ITT collector of every allocation and free"},
    {0},
};

const struct command command_run = {
    .name = "run",
    .summary = "run a command, and profile every process that it starts",
    .operands = "[--] COMMAND [ARG]...",
    .description =
        "Runs the command, and profiles every process that it starts. The program needs no "
        "rebuilding, and keeps its streams, terminal and signals. "
        "When it ends, a short report goes to standard error.\n"
        "cairn ends as the program did, with the same status or signal. Its own failures "
        "are 125, 126 (cannot execute) and 127 (not found).",
    .options = {options, run_control_options, hpcrun_options, run_check_options, check_options,
                fold_options},
    .headings =
        {[1] = "Recording more or less", [3] = "Checking (each implies --check)", [5] = "Folding"},
    .page = "running.md",
    .aliases = hpcrun_aliases,
    .examples = run_examples,
    .max_operands = SIZE_MAX,
    .operand_ends_options = true,
    .usage_status = LAUNCH_FAILED,
    .run = run,
};
