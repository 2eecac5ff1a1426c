#include "report/text/screen.h"

#include "base/os.h"
#include "base/text.h"
#include "base/units.h"
#include "model/command_line.h"
#include "model/margin.h"

enum {
    NARROWEST = 40,
    FILE_WIDTH = 200,
    FILE_HEIGHT = 50,
    SHORTEST_LABEL = 12,
    CONTINUATION_INDENT = 4
};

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

/* The command that a break after `length` bytes would split, or NULL. */
static const char *command_across(const char *text, size_t length) {
    for (size_t at = 0; at < length; at++)
        if (at + command_length(text + at) > length) return text + at;
    return NULL;
}

/* Prints the command with which `text` starts so that it can be pasted. Returns its length. */
static size_t print_command(struct screen *screen, enum style style, size_t indent,
                            const char *text) {
    size_t length = command_length(text);
    char *command = xstrndup(text, length);
    char *lines = text_continued(command, indent, screen->width);
    for (const char *line = lines; *line; line += *line == '\n') {
        screen_put(screen, style, "%.*s\n", (int)strcspn(line, "\n"), line);
        line += strcspn(line, "\n");
    }
    free(lines);
    free(command);
    return length;
}

void screen_wrap(struct screen *screen, enum style style, const char *label, size_t indent,
                 const char *text) {
    size_t room = screen->width - indent;
    char *safe = text_safe(text);
    for (const char *rest = safe; *rest; label = "") {
        size_t length = text_prefix(rest, room);
        const char *space = rest[length] ? memrchr(rest, ' ', length + 1) : NULL;
        if (space && space > rest) length = space - rest;
        const char *command = rest[length] ? command_across(rest, length) : NULL;
        if (command && command > rest) length = (size_t)(command - rest) - (command[-1] == ' ');
        enum style body = indent ? STYLE_PLAIN : style;
        screen_put(screen, style, "%-*s", (int)indent, label);
        if (command == rest)
            length = print_command(screen, body, indent, rest);
        else
            screen_put(screen, body, "%.*s\n", (int)length, rest);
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

/* Where a line of `width` columns may first be broken: at a space outside brackets if that fits, or
 * else at any space, or else after a scope. */
static size_t word_length(const char *text, size_t width) {
    size_t lead = strspn(text, " +");
    size_t length = lead;
    for (size_t depth = 0; text[length] && (depth || text[length] != ' '); length++) {
        if (strchr("<[(", text[length]) && text[length + 1] != ' ') depth++;
        if (strchr(">])", text[length]) && depth) depth--;
    }
    size_t fits = text_prefix(text, width);
    if (length > fits) length = lead + strcspn(text + lead, " ");
    if (length <= fits) return length;
    const char *scope = memrchr(text, ':', fits);
    return scope && scope > text && scope[-1] == ':' ? (size_t)(scope + 1 - text) : fits;
}

void screen_words(struct screen *screen, enum style style, size_t indent, size_t used,
                  const char *safe) {
    size_t widest = screen->width - CONTINUATION_INDENT;
    do {
        size_t fits = text_prefix(safe, screen->width > indent ? screen->width - indent : 0);
        size_t length = word_length(safe, widest);
        if (length > fits && indent > CONTINUATION_INDENT) {
            if (used) fputc('\n', screen->out);
            indent = CONTINUATION_INDENT;
            fits = text_prefix(safe, widest);
            used = 0;
        }
        while (safe[length] && length + word_length(safe + length, widest) <= fits)
            length += word_length(safe + length, widest);
        screen_put(screen, style, "%*s%.*s\n", (int)(indent - used), "", (int)length, safe);
        safe += length + strspn(safe + length, " ");
        used = 0;
    } while (*safe);
}

void screen_chain(struct screen *screen, enum style style, size_t indent, size_t used,
                  const char *chain) {
    char *fitted = chain_shorten(chain, screen->width > indent ? screen->width - indent : 0);
    screen_words(screen, style, indent, used, fitted);
    free(fitted);
}

void table_print(struct table *table, struct screen *screen) {
    size_t columns = table->columns, rows = columns ? table->cells.count / columns : 0;
    size_t *widths = xcalloc(columns, sizeof *widths);
    char **labels = (char **)xcalloc(rows, sizeof *labels);
    for (size_t i = 0; i < rows * columns; i++) {
        char *cell = table->cells.items[i];
        if (i % columns + 1 == columns)
            labels[i / columns] = cell;
        else if (text_width(cell) > widths[i % columns])
            widths[i % columns] = text_width(cell);
    }
    /* A narrow terminal loses the later figures before it loses the label. */
    size_t used = 0;
    for (size_t column = 0; column + 1 < columns; column++) {
        bool fits = !column || used + widths[column] + 4 + 2 * SHORTEST_LABEL <= screen->width;
        widths[column] = fits ? widths[column] + 2 : 0;
        used += widths[column];
    }
    size_t room = screen->width > used + 2 ? screen->width - used - 2 : 0;
    for (size_t row = 0; table->cuts_labels && row < rows; row++) {
        char *whole = labels[row];
        labels[row] = text_fit(whole, room);
        free(whole);
    }
    chains_shorten(labels, rows, room);
    for (size_t row = 0; row < rows; row++) {
        enum style style = row ? STYLE_PLAIN : STYLE_DIM;
        for (size_t column = 0; column + 1 < columns; column++) {
            char *cell = table->cells.items[row * columns + column];
            if (widths[column])
                screen_put(screen, style, "%*s%s", (int)(widths[column] - text_width(cell)), "",
                           cell);
            free(cell);
        }
        screen_words(screen, style, used + 2, used, labels[row]);
        free(labels[row]);
    }
    free((void *)labels);
    free(widths);
    VEC_FREE(table->cells);
}
