/* finding_brief.c: one finding's lines in the default report. */
#include "base/text.h"
#include "report/feature.h"

enum { TITLE_WIDTH = 14, ROOM_FOR_CHAIN = 56, CHAIN_INDENT = 5 };

static void print_source(struct report *report, const struct finding *finding, size_t indent) {
    char *source = source_line(report->profile, finding->frame);
    if (!source) return;
    char *fitted = text_fit(source, report->screen.width - indent);
    screen_put(&report->screen, STYLE_DIM, "%*s%s\n", (int)indent, "", fitted);
    free(fitted);
    free(source);
}

/* `kind` names a joined finding. */
static void print_action(struct report *report, const struct finding *finding, const char *kind,
                         size_t indent) {
    char *action = finding_action(report, finding);
    char *line = kind ? text_format("for %s, %s", kind, action) : xstrdup(action);
    char *arrow = text_format("%*sfix: ", (int)indent, "");
    screen_wrap(&report->screen, STYLE_BOLD, arrow, strlen(arrow), line);
    free(arrow);
    free(line);
    free(action);
}

void findings_print_brief(struct report *report, const struct findings *findings, size_t index) {
    struct screen *screen = &report->screen;
    size_t widest = 0;
    VEC_EACH(other, findings->list)
        if (text_width(other->text) > widest) widest = text_width(other->text);
    const struct finding *finding = &findings->list.items[index];
    char *title = text_format("%2zu %-10s ", index + 1, finding->kind->title);
    char *chain = finding_chain(report, finding);
    bool is_wide = TITLE_WIDTH + widest + ROOM_FOR_CHAIN <= screen->width;
    if (is_wide) {
        size_t indent = TITLE_WIDTH + widest + 2;
        screen_put(screen, finding->kind->style, "%s", title);
        screen_put(screen, STYLE_PLAIN, "%s", finding->text);
        screen_chain(screen, STYLE_PLAIN, indent, TITLE_WIDTH + text_width(finding->text), chain);
        print_source(report, finding, indent + 2);
    } else {
        screen_wrap(screen, finding->kind->style, title, TITLE_WIDTH, finding->text);
        screen_chain(screen, STYLE_PLAIN, CHAIN_INDENT, 0, chain);
    }
    size_t indent = is_wide ? TITLE_WIDTH : CHAIN_INDENT;
    char *line;
    for (size_t i = 0; (line = finding_held_line(report, finding, i)); i++) {
        screen_chain(screen, STYLE_PLAIN, indent, 0, line);
        free(line);
    }
    print_action(report, finding, NULL, indent);
    VEC_EACH(joined, finding->also)
        if (finding_is_prominent(finding, joined))
            print_action(report, joined, joined->kind->title, indent);
    if (finding->next_step) screen_wrap(screen, STYLE_PLAIN, "", indent, finding->next_step);
    free(chain);
    free(title);
}
