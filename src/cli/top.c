/* top.c: cairn top. */
#include "features/top/top.h"

#include "base/clock.h"
#include "cli/input.h"
#include "cli/live.h"

static const char *order_choice(size_t index, const char **summary) {
    static const char *const orders[WATCH_COLUMNS][2] = {
        {"live", "bytes held now (the default)"},
        {"growth", "their change since the screen opened"},
        {"rate", "allocations a second"}};
    if (index >= WATCH_COLUMNS) return NULL;
    *summary = orders[index][1];
    return orders[index][0];
}

static const struct option_spec options[] = {
    {"sort", 's', "ORDER", "what comes first", false, order_choice},
    {"every", 0, "TIME", "how often to read the profile (default: 1s)", false, NULL},
    {"metric", 'm', "METRIC", "follow this figure in place of live bytes", false, NULL},
    {"process", 'p', "PID|NAME", "begin with this process", false, NULL},
    {"heap", 0, "NAME", "a named heap, in place of malloc's", false, NULL},
    {0},
};

static const struct example examples[] = {
    {"cairn top", "watch the newest running profile in this directory"},
    {"cairn top --sort growth 4711", "see where the profiled process 4711 is growing"},
    {0},
};

static int run(const struct arguments *arguments, struct error *err) {
    const char *operand = arguments->operands[0];
    const char *sort = arguments_value(arguments, "sort");
    int order = sort ? choice_find(order_choice, "order", sort, err) : WATCH_AMOUNT;
    struct top_options wanted = {SECOND, (enum watch_column)order,
                                 arguments_value(arguments, "process"), false};
    if (order < 0 || !live_duration(arguments, "every", &wanted.interval_ns, err))
        return STATUS_BAD_INPUT;
    if (!wanted.process && operand && live_pid(operand)) {
        wanted.process = operand;
        wanted.process_is_a_hint = true;
    }
    char *directory = live_run(operand, err);
    struct fold_options fold = input_fold_options(arguments);
    struct watch watch = {.location = directory,
                          .metric_name = arguments_value(arguments, "metric"),
                          .heap = arguments_value(arguments, "heap"),
                          .fold = &fold};
    bool ok = directory && top_show(&watch, &wanted, err);
    /* Until now, the program might still have reached the code that they name. */
    if (ok && watch.profile) fold_options_complain(&fold, watch.profile);
    watch_free(&watch);
    fold_options_free(&fold);
    free(directory);
    return ok ? STATUS_OK : STATUS_BAD_INPUT;
}

const struct command command_top = {
    .name = "top",
    .summary = "watch a running program's heap, live",
    .operands = "[PROFILE | PID]",
    .description =
        "Shows the call paths of a program that cairn run or cairn attach is recording. "
        "With no argument, it is the newest such run in the current directory. It only reads "
        "the profile, so the program does no work for it.\n"
        "Keys: l, g and r sort by live bytes, growth and rate; Enter opens a path's "
        "callers, and Left goes back; Tab switches process; z counts growth from now; "
        "Space pauses; q quits.",
    .options = {options, fold_options},
    .headings = {[1] = "Folding"},
    .page = "services.md",
    .aliases = live_aliases,
    .examples = examples,
    .max_operands = 1,
    .run = run,
};
