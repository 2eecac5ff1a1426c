#include "cli/run/hpcrun.h"

#include <ctype.h>
#include <unistd.h>

#include "base/text.h"
#include "launch/events/events.h"
#include "launch/events/periods.h"

#define EVENT_SEPARATORS ",; \t\r\n"

const struct option_spec hpcrun_options[] = {
    {.name = "count", .letter = 'c', .value = "N", .help = "the default period of perf events"},
    {.name = "only-local-ranks", .value = "LIST"},
    /* cairn already does what these ask for. */
    {.name = "retain-recursion", .letter = 'r'},
    {.name = "merge-threads", .letter = 'm', .value = "0|1"},
    {.name = "memsize", .value = "BYTES"},
    {.name = "low-memsize", .value = "BYTES"},
    /* These are refused. */
    {.name = "agent", .letter = 'a', .value = "PATH"},
    {.name = "no-unwind"},
    {.name = "wait-for-debugger", .letter = 'd'},
    {0},
};

const struct option_alias hpcrun_aliases[] = {
    {"-ds", "--start-paused"},
    {"--delay-sampling", "--start-paused"},
    {"-fp", "--process-fraction"},
    {"-mp", "--memleak-prob"},
    {"-dd", "--debug"},
    {"-olr", "--only-local-ranks"},
    {"-ms", "--memsize"},
    {"-lm", "--low-memsize"},
    {"-nu", "--no-unwind"},
    {"-l", "--list-events"},
    {0},
};

static const struct {
    const char *variable, *option;
} variables[] = {
    {"HPCRUN_EVENT_LIST", "event"},
    {"HPCRUN_PERF_COUNT", "count"},
    {"HPCRUN_OUT_PATH", "output"},
    {"HPCRUN_TRACE", "trace"},
    {"HPCRUN_DELAY_SAMPLING", "start-paused"},
    {"HPCRUN_PROCESS_FRACTION", "process-fraction"},
    {"HPCRUN_MEMLEAK_PROB", "memleak-prob"},
    {"HPCRUN_LOCAL_RANKS", "only-local-ranks"},
    {"HPCRUN_DEBUG_FLAGS", "debug"},
};

static const struct {
    const char *option, *variable, *reason;
} refusals[] = {
    {"agent", "HPCRUN_OPT_LUSH_AGENTS",
     "cairn loads no hpcrun agents; a --plugin can put logical frames on call paths"},
    {"no-unwind", "HPCRUN_NO_UNWIND",
     "cairn always unwinds; `cairn report --view functions` gives a flat profile"},
    {"wait-for-debugger", "HPCRUN_WAIT",
     "cairn does not wait for a debugger; use cairn run -- gdb --args PROGRAM"},
    {NULL, "HPCRUN_IGNORE_THREAD",
     "cairn records every thread; choose among them with `cairn report --thread`"},
    {NULL, "HPCRUN_ABORT_TIMEOUT",
     "cairn never ends a program; use cairn run -- timeout SECONDS PROGRAM"},
    {NULL, "HPCRUN_DATACENTRIC_PROB",
     "MEMCENTRIC knows every block; thin its page faults with -e MEMCENTRIC@N"},
};

static const char *const local_rank_variables[] = {
    "PMI_LOCAL_RANK",           "OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",   "SLURM_LOCALID",
    "JSM_NAMESPACE_LOCAL_RANK", "PALS_LOCAL_RANKID",          "FLUX_TASK_LOCAL_ID"};

static const char *value_of(const char *variable) {
    const char *value = getenv(variable);
    return value && *value ? value : NULL;
}

static void add_option(struct arguments *arguments, const struct command *command, const char *name,
                       const char *value) {
    const struct option_spec *spec;
    for (size_t i = 0; (spec = command_option(command, i)); i++)
        if (strcmp(spec->name, name) == 0 && !arguments_has(arguments, name))
            VEC_PUSH(arguments->options, (struct given_option){spec, spec->value ? value : NULL});
}

static bool refuse_the_absent(const struct arguments *arguments, struct error *err) {
    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        if (refusals[i].option && arguments_has(arguments, refusals[i].option))
            return error_set(err, "%s", refusals[i].reason);
        if (value_of(refusals[i].variable))
            return error_set(err, "%s is set, but %s", refusals[i].variable, refusals[i].reason);
    }
    /* In the other commands, -m is --metric. */
    const char *merging = arguments_value(arguments, "merge-threads");
    return !merging || strcmp(merging, "0") == 0 || strcmp(merging, "1") == 0 ||
           error_set(err, "-m is hpcrun's --merge-threads here, and takes 0 or 1; for a check, "
                          "write --metric");
}

/* The result lasts: the arguments point to it. */
static bool respell_events(const char **list, struct error *err) {
    static VEC(char *) kept;
    char *result = xstrdup("");
    for (const char *at = *list; *at;) {
        size_t length = strcspn(at, EVENT_SEPARATORS);
        size_t name = strcspn(at, EVENT_SEPARATORS "@:");
        if (name == strlen("RETCNT") && strncasecmp(at, "RETCNT", name) == 0)
            error_set(err, "cairn has no RETCNT, as counting returns means patching the program's "
                           "stack; leave it out");
        bool is_old_name = name == strlen("WALLCLOCK") && strncasecmp(at, "WALLCLOCK", name) == 0;
        size_t skipped = is_old_name ? name : 0;
        length += at[length] != '\0';
        text_append(&result, "%s%.*s", is_old_name ? "REALTIME" : "", (int)(length - skipped),
                    at + skipped);
        at += length;
    }
    VEC_PUSH(kept, result);
    *list = result;
    return !err->text[0];
}

/* On another rank, this process becomes the command. */
static bool choose_local_ranks(const char *list, char *const *command, struct error *err) {
    const char *own = NULL;
    for (size_t i = 0; !own && i < COUNT_OF(local_rank_variables); i++)
        own = value_of(local_rank_variables[i]);
    bool is_chosen = false;
    for (char *at = (char *)list;; at++) {
        bool is_number = isdigit((unsigned char)*at);
        is_chosen |= strtoul(at, &at, 10) == strtoul(own ? own : "0", NULL, 10);
        if (!is_number || (*at && *at != ','))
            return error_set(err, "--only-local-ranks cannot be '%.200s'; give numbers, as in 0,2",
                             list);
        if (!*at) break;
    }
    if (!is_chosen && command[0]) execvp(command[0], command);
    return true; /* the launcher explains a command that cannot be run */
}

static bool set_perf_period(const char *text, struct error *err) {
    struct period period;
    events_set_perf_period(text);
    return period_parse("", PERIOD_PERF, text, &period, err) ||
           error_set(err,
                     "--count cannot be '%.200s'; give a number of events, or f and a frequency, "
                     "as in f300",
                     text);
}

bool hpcrun_adapt(struct arguments *arguments, const struct command *command, struct error *err) {
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = value_of(variables[i].variable);
        bool lists = value && strcmp(variables[i].option, "event") == 0 && !strcmp(value, "LIST");
        if (value)
            add_option(arguments, command, lists ? "list-events" : variables[i].option, value);
    }
    VEC_EACH(given, arguments->options)
        if (strcmp(given->spec->name, "event") == 0 && !respell_events(&given->value, err))
            return false;
    const char *ranks = arguments_value(arguments, "only-local-ranks");
    const char *count = arguments_value(arguments, "count");
    return refuse_the_absent(arguments, err) && (!count || set_perf_period(count, err)) &&
           (!ranks || choose_local_ranks(ranks, arguments->operands, err));
}
