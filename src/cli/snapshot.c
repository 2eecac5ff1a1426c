/* snapshot.c: cairn snapshot. */
#include "launch/attach/snapshot.h"

#include "cli/live.h"

static const struct option_spec options[] = {
    {"output", 'o', "DIR", "a new directory (default: PROFILE-snapshot-N); a series goes in DIR/N",
     false, NULL},
    {"every", 0, "TIME", "go on taking them, until the program ends or Ctrl-C", false, NULL},
    {"count", 'n', "N", "with --every, stop after this many", false, NULL},
    {"scan", 0, NULL, "first find out which blocks are lost; the program pauses meanwhile", false,
     NULL},
    {0},
};

static const struct example examples[] = {
    {"cairn snapshot --scan 4711", "what the profiled process 4711 has lost so far"},
    {"cairn snapshot cairn-server-4711 --every 10min -o night", "a series, for cairn diff"},
    {0},
};

static int run(const struct arguments *arguments, struct error *err) {
    struct snapshot_options wanted = {.output = arguments_value(arguments, "output"),
                                      .scan = arguments_has(arguments, "scan")};
    if (!live_duration(arguments, "every", &wanted.interval_ns, err) ||
        !arguments_number(arguments, "count", 1, &wanted.count, err))
        return STATUS_BAD_INPUT;
    if (wanted.count > 1 && !wanted.interval_ns) {
        error_set(err, "--count needs an interval; add one, as in --every 1min");
        return STATUS_BAD_INPUT;
    }
    char *directory = live_run(arguments->operands[0], err);
    wanted.run = directory;
    bool ok = directory && snapshot_take(&wanted, err);
    free(directory);
    return ok ? STATUS_OK : STATUS_BAD_INPUT;
}

const struct command command_snapshot = {
    .name = "snapshot",
    .summary = "save a running program's profile as it stands",
    .operands = "[PROFILE | PID]",
    .description =
        "Copies the profile of a run that is still going, with all its processes, and "
        "prints the copy's name. With no argument, it is the newest such run in the current "
        "directory. A snapshot is read like any profile, and two can be given to cairn "
        "diff. Without --scan the program takes no part; with it, cairn needs ptrace.",
    .options = {options},
    .page = "services.md",
    .aliases = live_aliases,
    .examples = examples,
    .max_operands = 1,
    .run = run,
};
