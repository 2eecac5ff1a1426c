#include "report/text/screen.h"

#include "base/os.h"
#include "base/text.h"
#include "base/units.h"
#include "model/margin.h"

enum { NARROWEST = 40, FILE_WIDTH = 200, FILE_HEIGHT = 50, SHORTEST_LABEL = 12 };

static const char *setting(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

void screen_init(struct screen *screen, FILE *out) {
    size_t width, height;
    bool terminal = os_terminal_size(out, &width, &height);
    const char *columns = setting("COLUMNS");
    if (!width && columns) width = strtoul(columns, NULL, 10);
    if (!width) width = terminal ? 80 : FILE_WIDTH;
    const char *lines = setting("LINES");
    if (!height && lines) height = strtoul(lines, NULL, 10);
    if (!height) height = terminal ? 24 : FILE_HEIGHT;
    const char *type = setting("TERM");
    *screen = (struct screen){.out = out,
                              .width = width < NARROWEST ? NARROWEST : width,
                              .height = height,
                              .colour = terminal && !setting("NO_COLOR") &&
                                        !(type && !strcmp(type, "dumb")),
                              .unicode = os_shows_unicode(out)};
}

void screen_put(struct screen *screen, enum style style, const char *format, ...) {
    static const char *const codes[] = {"", "1", "2", "1;31", "1;33", "1;36"};
    va_list arguments;
    va_start(arguments, format);
    char *text = text_vformat(format, arguments);
    va_end(arguments);
    bool ends_line = text_ends(format, "\n");
    if (ends_line) text[strlen(text) - 1] = '\0';
    bool styled = screen->colour && style;
    if (styled) fprintf(screen->out, "\033[%sm", codes[style]);
    text_put_safe(screen->out, text);
    if (styled) fputs("\033[0m", screen->out);
    if (ends_line) fputc('\n', screen->out);
    free(text);
}

void screen_wrap(struct screen *screen, enum style style, const char *label, size_t indent,
                 const char *text) {
    size_t room = screen->width - indent;
    char *safe = text_safe(text);
    for (const char *rest = safe; *rest; label = "") {
        size_t length = text_prefix(rest, room);
        const char *space = rest[length] ? memrchr(rest, ' ', length + 1) : NULL;
        if (space && space > rest) length = space - rest;
        screen_put(screen, style, "%-*s", (int)indent, label);
        screen_put(screen, indent ? STYLE_PLAIN : style, "%.*s\n", (int)length, rest);
        rest += length + strspn(rest + length, " ");
    }
    free(safe);
}

void screen_clauses(struct screen *screen, enum style style, const char *text) {
    static const char separator[] = " | ";
    char *safe = text_safe(text);
    for (char *rest = safe; rest;) {
        size_t length = text_prefix(rest, screen->width);
        char *cut = NULL;
        for (char *next = rest; rest[length] && (next = strstr(next, separator)); next++)
            if (!cut || (size_t)(next - rest) <= length) cut = next;
        if (cut) *cut = '\0';
        screen_wrap(screen, style, "", 0, rest);
        rest = cut ? cut + strlen(separator) : NULL;
    }
    free(safe);
}

void screen_legend(struct screen *screen) {
    char *text = NULL;
    if (screen->marks_shown & METRIC_ESTIMATED) text_append(&text, "~ estimated from samples");
    if (screen->marks_shown & METRIC_INCOMPLETE)
        text_append(&text, "%s* incomplete: some events or processes are missing",
                    text ? "  " : "");
    if (text) screen_wrap(screen, STYLE_DIM, "", 0, text);
    screen->marks_shown = 0;
    free(text);
}

struct figure screen_figure(struct screen *screen, const struct metric *metric, int64_t value,
                            uint32_t marks) {
    if (!(marks & METRIC_UNKNOWN)) screen->marks_shown |= marks;
    return metric_figure(metric, value, marks);
}

struct figure screen_cell(struct screen *screen, const struct sums *sums, size_t row,
                          size_t column) {
    return screen_figure(screen, sums_metric(sums, column), sums_value(sums, row, column),
                         sums_marks(sums, column));
}

void table_cell(struct table *table, const char *text) {
    VEC_PUSH(table->cells, text_fit(text, 32));
}

void table_label(struct table *table, const char *format, ...) {
    while (table->columns && (table->cells.count + 1) % table->columns) table_cell(table, "");
    va_list arguments;
    va_start(arguments, format);
    VEC_PUSH(table->cells, text_vformat(format, arguments));
    va_end(arguments);
    if (!table->columns) table->columns = table->cells.count;
}

struct table table_of(const char *const *headings) {
    struct table table = {0};
    for (; headings[1]; headings++) table_cell(&table, *headings);
    table_label(&table, "%s", *headings);
    return table;
}

static bool has_margin(const struct sums *sums) {
    return margin_is_known(sums_metric(sums, 0), sums_marks(sums, 0));
}

void table_headings(struct table *table, const struct sums *sums) {
    for (size_t c = 0; c < sums_columns(sums); c++) {
        table_cell(table, sums_metric(sums, c)->name);
        if (c == 0 && has_margin(sums)) table_cell(table, "+/-");
        if (c == 0 && sums_metric(sums, 0)->additive) table_cell(table, "share");
    }
}

void table_figures(struct table *table, struct screen *screen, const struct sums *sums, size_t row,
                   const struct sums *overall) {
    for (size_t c = 0; c < sums_columns(sums); c++) {
        table_cell(table, screen_cell(screen, sums, row, c).text);
        if (c == 0 && has_margin(sums))
            table_cell(table, units_bytes(sums_margin(sums, row, 0)).text);
        if (c == 0 && sums_metric(sums, 0)->additive)
            table_cell(table,
                       units_share(sums_value(sums, row, 0), sums_value(overall, 0, 0)).text);
    }
}

char *chain_fit(const char *chain, size_t width) {
    char *safe = text_safe(chain);
    size_t length = text_prefix(safe, width);
    char *cut = NULL;
    for (char *link = safe; safe[length] && (link = strstr(link, " < ")); link++)
        if (!cut || (size_t)(link - safe) <= length) cut = link;
    if (cut) *cut = '\0';
    char *fitted = text_fit(safe, width);
    free(safe);
    return fitted;
}

void table_print(struct table *table, struct screen *screen) {
    size_t *widths = xcalloc(table->columns, sizeof *widths);
    for (size_t i = 0; i < table->cells.count; i++) {
        size_t width = text_width(table->cells.items[i]);
        if (width > widths[i % table->columns]) widths[i % table->columns] = width;
    }
    size_t used = 0;
    for (size_t i = 0; i < table->cells.count; i++) {
        char *cell = table->cells.items[i];
        size_t column = i % table->columns;
        enum style style = i < table->columns ? STYLE_DIM : STYLE_PLAIN;
        if (column + 1 == table->columns) {
            char *label = chain_fit(cell, screen->width - used - 2);
            screen_put(screen, style, "  %s\n", label);
            free(label);
            used = 0;
        } else if (column == 0 || used + widths[column] + 4 + 2 * SHORTEST_LABEL <= screen->width) {
            /* A narrow terminal loses the later figures before it loses the label. */
            screen_put(screen, style, "%*s%s", (int)(widths[column] + 2 - text_width(cell)), "",
                       cell);
            used += widths[column] + 2;
        }
        free(cell);
    }
    free(widths);
    VEC_FREE(table->cells);
}
