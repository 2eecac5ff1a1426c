/* attach.c: cairn attach. */
#include "launch/attach/attach.h"

#include "base/text.h"
#include "cli/input.h"
#include "cli/live.h"
#include "launch/events/events.h"

static const struct option_spec options[] = {
    {"duration", 'd', "TIME", "detach after this long, such as 30s or 5min", false, NULL},
    {"event", 'e', "MEMLEAK[@SIZE]", "with a size, sample one block in about so many bytes", false,
     NULL},
    {"output", 'o', "DIR", "a new or empty directory (default: cairn-PROGRAM-PID)", false, NULL},
    {"force", 0, NULL, "attach although the process has a seccomp filter", false, NULL},
    {"quiet", 'q', NULL, "print only warnings", false, NULL},
    {0},
};

static const struct example examples[] = {
    {"cairn attach -d 5min $(pidof redis-server)",
     "what a server allocates and keeps in 5 minutes"},
    {"cairn attach -e MEMLEAK@512k 4711", "sample until Ctrl-C, at almost no cost"},
    {0},
};

static bool read_event(const struct arguments *arguments, char **events, struct error *err) {
    const char *given = arguments_value(arguments, "event");
    if (!events_add(events, given ? given : "MEMLEAK", err)) return false;
    return strcmp(*events, "MEMLEAK") == 0 ||
           (text_starts(*events, "MEMLEAK@") && !strchr(*events, ',')) ||
           error_set(err, "only MEMLEAK can be attached; record other events with cairn run");
}

static int run(const struct arguments *arguments, struct error *err) {
    struct fold_options fold = input_fold_options(arguments);
    struct attach_options wanted = {.pid = live_pid(arguments->operands[0]),
                                    .output = arguments_value(arguments, "output"),
                                    .force = arguments_has(arguments, "force"),
                                    .quiet = arguments_has(arguments, "quiet"),
                                    .fold = &fold};
    char *events = NULL;
    bool ok =
        (wanted.pid || error_set(err, "'%.200s' is not a process id; find one with pgrep or ps",
                                 arguments->operands[0])) &&
        live_duration(arguments, "duration", &wanted.duration_ns, err) &&
        read_event(arguments, &events, err);
    wanted.events = events;
    ok = ok && attach(&wanted, err);
    free(events);
    fold_options_free(&fold);
    return ok ? STATUS_OK : STATUS_BAD_INPUT;
}

const struct command command_attach = {
    .name = "attach",
    .summary = "profile the heap of a process that is already running",
    .operands = "PID",
    .description = "Records the process's allocations until the time is up, it ends, or you press "
                   "Ctrl-C; then detaches, and prints a report on standard error. Blocks from "
                   "before are ignored. Meanwhile cairn top and cairn snapshot work as usual.\n"
                   "It needs the right to ptrace the process, which often means sudo.",
    .page = "services.md",
    .options = {options, fold_options},
    .headings = {[1] = "Folding"},
    .examples = examples,
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
