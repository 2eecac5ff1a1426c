/* events.c: cairn events. */
#include "cli/events.h"

#include "base/text.h"
#include "cli/command.h"
#include "launch/events/events.h"
#include "launch/events/perf.h"
#include "report/text/screen.h"

enum { INDENT = 24, PAGE_FAULTS = 2 };

struct list {
    struct screen screen;
    const char *word;
    char *heading; /* not yet printed */
    char *unit;
    size_t rows;
};

static void start_group(struct list *list, char *heading) {
    free(list->heading);
    list->heading = heading;
}

static bool put_row(struct list *list, const char *name, const char *text) {
    if (list->word && !strcasestr(name, list->word) && !strcasestr(text, list->word)) return false;
    if (list->heading) {
        if (list->rows) fputc('\n', list->screen.out);
        screen_wrap(&list->screen, STYLE_BOLD, "", 0, list->heading);
        start_group(list, NULL);
    }
    char *label = text_format("  %s", name);
    bool fits = strlen(label) < INDENT;
    if (!fits) screen_put(&list->screen, STYLE_PLAIN, "%s\n", label);
    screen_wrap(&list->screen, STYLE_PLAIN, fits ? label : "", INDENT, text);
    free(label);
    list->rows++;
    return true;
}

static void list_builtin(struct list *list) {
    const struct perf_encoding faults = GENERIC_PERF_ENCODING(SOFTWARE, PAGE_FAULTS, USER);
    const char *summary;
    const char *name;
    start_group(list, xstrdup("cairn's own events:"));
    for (size_t i = 0; (name = events_describe(i, &summary)); i++) {
        char *label = text_format("%s%s", name, events_period_syntax(i));
        struct error cause;
        if (put_row(list, label, summary) && strcmp(name, "MEMCENTRIC") == 0 &&
            !perf_try(&faults, (struct period){0}, &cause)) {
            char *text = text_format("First touches are unavailable: %s.", cause.text);
            screen_wrap(&list->screen, STYLE_YELLOW, "", INDENT, text);
            free(text);
        }
        free(label);
    }
}

static char *availability(const char *name) {
    struct perf_encoding event;
    struct error cause;
    const char *why = NULL;
    if (perf_resolve(name, &event, &why) != PFM_FOUND)
        return xstrdup(why ? why : "libpfm4 cannot encode it");
    return perf_try(&event, (struct period){0}, &cause) ? NULL : xstrdup(cause.text);
}

static void put_generic(struct list *list, size_t index) {
    const char *summary;
    const char *name = perf_describe(index, &summary);
    char *text = xstrdup(summary);
    const char *next_summary;
    const char *next = perf_describe(index + 1, &next_summary);
    if (next && !next_summary) text_append(&text, " (also %s)", next);
    put_row(list, name, text);
    free(text);
}

/* Those that are unavailable for the same reason come together, under it. */
static void list_generic(struct list *list) {
    VEC(char *) causes = {0}; /* "" if available; NULL once listed */
    const char *summary;
    const char *name;
    while ((name = perf_describe(causes.count, &summary))) {
        char *cause = summary ? availability(name) : NULL;
        VEC_PUSH(causes, summary && !cause ? xstrdup("") : cause);
    }
    for (size_t first = 0; first < causes.count; first++) {
        char *cause = causes.items[first];
        if (!cause) continue;
        start_group(list, *cause ? text_format("Perf events that are unavailable (%s):", cause)
                                 : xstrdup("Perf events, each with @N (a period) or @fHZ:"));
        for (size_t i = first; i < causes.count; i++) {
            if (!causes.items[i] || strcmp(causes.items[i], cause) != 0) continue;
            put_generic(list, i);
            if (i > first) free(causes.items[i]);
            causes.items[i] = NULL;
        }
        free(cause);
    }
    VEC_FREE(causes);
}

static void put_named(void *context, const char *unit, const char *name, const char *summary,
                      const char *masks) {
    struct list *list = context;
    if (!list->unit || strcmp(list->unit, unit) != 0) {
        free(list->unit);
        list->unit = xstrdup(unit);
        start_group(list, text_format("libpfm4's events of the unit %s:", unit));
    }
    char *text = text_format("%s%s%s", summary, *masks ? "; masks " : "", masks);
    char *full = text_format("%s::%s%.*s", unit, name, (int)strcspn(masks, " "), masks);
    char *cause = availability(full);
    if (cause) text_append(&text, " [unavailable: %.*s]", (int)strcspn(cause, ",;"), cause);
    put_row(list, name, text);
    free(cause);
    free(full);
    free(text);
}

void events_list(FILE *out, bool all, const char *word) {
    struct list list = {.word = word};
    screen_init(&list.screen, out);
    list_builtin(&list);
    list_generic(&list);
    const char *closing = NULL;
    if (!all)
        closing = "`cairn events --all` adds the processor's own events, which libpfm4 names.";
    else if (!pfm_each_event(put_named, &list))
        closing = "Install libpfm4 to use the processor's own events too.";
    else if (!list.rows)
        closing = "No event mentions that; `cairn events --all` lists them all.";
    if (closing && list.rows) fputc('\n', out);
    if (closing) screen_wrap(&list.screen, STYLE_DIM, "", 0, closing);
    free(list.heading);
    free(list.unit);
}

static int run(const struct arguments *arguments, struct error *err) {
    (void)err;
    const char *word = arguments->operands[0];
    events_list(stdout, word || arguments_has(arguments, "all"), word);
    return STATUS_OK;
}

static const struct option_spec options[] = {
    {.name = "all", .letter = 'a', .help = "also list the events that libpfm4 knows here"},
    {0},
};

static const struct example examples[] = {
    {"cairn events", "see what this machine can record, and why not the rest"},
    {"cairn events cache", "search all names and descriptions"},
    {"cairn run -e MEMLEAK -e CPUTIME@2ms -- ./app", "record two events in one run"},
    {0},
};

const struct command command_events = {
    .name = "events",
    .summary = "list the events that cairn run can record",
    .operands = "[WORD]",
    .description = "Lists the events for cairn run -e, or those that mention WORD. Any may be "
                   "recorded together, and their names ignore case.\n"
                   "A SIZE is like 512k or 1M. A TIME is in microseconds, or like 5ms, or f and a "
                   "frequency, as in f200.",
    .page = "events.md",
    .options = {options},
    .examples = examples,
    .max_operands = 1,
    .run = run,
};
