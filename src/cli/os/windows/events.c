/* events.c: cairn events, where there are only cairn's own. */
#include "cli/events.h"

#include "base/text.h"
#include "cli/command.h"
#include "launch/events/events.h"
#include "launch/os/windows/absent.h"
#include "report/text/screen.h"

enum { INDENT = 24 };

void events_list(FILE *out, bool all, const char *word) {
    (void)all;
    struct screen screen;
    screen_init(&screen, out);
    char *absent = xstrdup("Only on Linux: ");
    const char *summary;
    const char *name;
    for (size_t i = 0; (name = events_describe(i, &summary)); i++) {
        char *label = text_format("  %s%s", name, events_period_syntax(i));
        if (!event_is_on_windows(name))
            text_append(&absent, "%s, ", name);
        else if (!word || strcasestr(name, word) || strcasestr(summary, word))
            screen_wrap(&screen, STYLE_PLAIN, label, INDENT, summary);
        free(label);
    }
    text_append(&absent, "and perf events.");
    screen_wrap(&screen, STYLE_DIM, "", 0, absent);
    free(absent);
}

static int run(const struct arguments *arguments, struct error *err) {
    (void)err;
    events_list(stdout, false, arguments->operands[0]);
    return STATUS_OK;
}

const struct command command_events = {
    .name = "events",
    .summary = "list the events that `cairn run -e` can record",
    .operands = "[WORD]",
    .description = "Names ignore case. A SIZE is like 512k or 1M.",
    .options = {(const struct option_spec[]){{.name = "all", .letter = 'a'}, {0}}},
    .examples = (const struct example[]){{"cairn events", "see what Windows can record"}, {0}},
    .max_operands = 1,
    .run = run,
};
