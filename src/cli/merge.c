#include "cli/merge.h"

#include "base/os.h"
#include "base/parallel.h"
#include "base/text.h"
#include "base/units.h"

enum { MAX_WARNINGS = 20, MAX_THREADS = 1024 };

static const struct option_spec options[] = {
    {.name = "output", .letter = 'o', .value = "FILE", .help = "the merged file to write"},
    {.name = "threads",
     .letter = 'j',
     .value = "N",
     .help = "use this many threads, each with a copy of the merged tree (default: all cores; "
             "in cairn-mpi, 1 a rank)"},
    {.name = "quiet", .letter = 'q', .help = "print only warnings"},
    {0},
};

static const struct example examples[] = {
    {"cairn merge cairn-job-4711 -o job.cairn", "all the ranks of a job, in one file to take home"},
    {"cairn report job.cairn --view imbalance", "which rank is the odd one out, and where"},
    {"mpirun -n 64 cairn-mpi merge cairn-job-4711 -o job.cairn",
     "the same file, with 64 ranks doing the reading"},
    {0},
};

static void announce(const struct reduced *result, const char *output, bool quiet) {
    for (size_t i = 0; i < result->warnings.count && i < MAX_WARNINGS; i++)
        text_complain("warning: %s", result->warnings.items[i]);
    char *name = text_quoted(output);
    if (result->warnings.count > MAX_WARNINGS)
        text_complain("warning: %zu more; cairn report %s --view stats lists all",
                      result->warnings.count - MAX_WARNINGS, name);
    if (!quiet)
        text_complain("merged %s profile%s and %s call paths | next: cairn report %s%s",
                      units_exact((int64_t)result->processes).text,
                      units_plural((int64_t)result->processes),
                      units_exact((int64_t)result->paths).text, name,
                      result->processes > 1 ? " --view imbalance" : "");
    free(name);
}

int merge_run(const struct arguments *arguments, const struct team *team, struct error *err) {
    struct reduction reduction = {.inputs = arguments->operands,
                                  .input_count = arguments->operand_count,
                                  .output = arguments_value(arguments, "output"),
                                  .threads = team ? 1 : os_cores(),
                                  .team = team};
    if (!reduction.output || strcmp(reduction.output, "-") == 0) {
        error_set(err, "there is no file to write; add -o FILE, as in -o job.cairn");
        return STATUS_BAD_INPUT;
    }
    if (!arguments_number(arguments, "threads", 1, &reduction.threads, err))
        return STATUS_BAD_INPUT;
    if (reduction.threads > MAX_THREADS) reduction.threads = MAX_THREADS;
    struct reduced result;
    if (!reduce(&reduction, &result, err)) return STATUS_BAD_INPUT;
    if (!team || !team->rank)
        announce(&result, reduction.output, arguments_has(arguments, "quiet"));
    VEC_EACH(warning, result.warnings) free(*warning);
    VEC_FREE(result.warnings);
    return STATUS_OK;
}

static int run(const struct arguments *arguments, struct error *err) {
    return merge_run(arguments, NULL, err);
}

const struct command command_merge = {
    .name = "merge",
    .summary = "add up any number of profiles into one portable file",
    .operands = "PROFILE... -o FILE",
    .description =
        "Adds up profiles into one file. Each PROFILE is a run's directory, a file in one, or a "
        "merged file. The result opens in "
        "every command, with no need of the binaries. It keeps each process's and thread's totals, "
        "and each call path's sum, minimum, mean, maximum and deviation over the processes of a "
        "program.\n"
        "It does not keep one process's or thread's own call paths, paths over time, timed events "
        "or maps of pages. The inputs, which do, are never changed.",
    .page = "jobs.md",
    .options = {options},
    .examples = examples,
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};
