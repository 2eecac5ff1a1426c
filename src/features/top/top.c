#include "features/top/top.h"

#include <math.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "features/diff/change.h"
#include "features/top/terminal.h"
#include "report/outcome.h"

enum {
    HEADER_ROWS = 4,
    FOOTER_ROWS = 1,
    FIGURE_WIDTH = 12,
    SHORTEST_LABEL = 20,
    CALLERS_SHOWN = 4
};
/* Reading gets at most a fifth of a core. The second reading comes early, to give rates. */
enum { COST_FACTOR = 5, SECOND_READING_NS = 250000000, SLOW_READING_NS = 500000000 };

#define NO_LABEL UINT32_MAX

struct top {
    struct watch *watch;
    uint64_t interval_ns, due_ns;
    enum watch_column order;
    VEC(uint32_t) chain; /* the labels that have been opened, from the place outwards */
    watch_rows rows;
    size_t cursor, first_shown, page;
    bool is_paused, needs_clearing;
    struct error failure; /* of the latest reading */
};

static const char *label_text(const struct top *top, uint32_t label) {
    return top->watch->texts.texts.items[top->watch->place_texts.items[label]];
}

/* The cursor goes to the row with that label, or else to the first. */
static void list_rows(struct top *top, uint32_t label) {
    VEC_FREE(top->rows);
    top->rows = watch_list(top->watch, top->chain.items, top->chain.count, top->order);
    top->cursor = 0;
    for (size_t i = 0; i < top->rows.count; i++)
        if (top->rows.items[i].label == label) top->cursor = i;
}

static void read_again(struct top *top) {
    uint64_t start = clock_now();
    bool is_first = !top->watch->first_ns;
    top->failure.text[0] = '\0';
    watch_read(top->watch, start, &top->failure);
    uint64_t cost = clock_now() - start;
    uint64_t rest =
        is_first && top->interval_ns > SECOND_READING_NS ? SECOND_READING_NS : top->interval_ns;
    top->due_ns = start + (cost * COST_FACTOR > rest && !is_first ? cost * COST_FACTOR : rest);
    top->needs_clearing = cost > SLOW_READING_NS; /* a progress line may have been drawn */
    list_rows(top, top->cursor ? top->rows.items[top->cursor].label : NO_LABEL);
}

static const char *column_name(const struct top *top, enum watch_column column) {
    bool is_heap = top->watch->amount != top->watch->count;
    if (column == WATCH_GROWTH) return "growth";
    if (column == WATCH_RATE) return is_heap ? "allocs/s" : "a second";
    return is_heap ? "live" : "total";
}

static struct figure figure_text(const struct top *top, enum watch_column column, double value) {
    const struct watch *watch = top->watch;
    int64_t rounded = fabs(value) < 0x1p62 ? llround(value) : 0;
    return (column == WATCH_GROWTH ? change_figure : screen_figure)(
        &(struct screen){0}, column == WATCH_RATE ? watch->count : watch->amount, rounded,
        watch->marks);
}

/* A narrow screen keeps only the column that it is sorted by. */
static bool shows_column(const struct top *top, enum watch_column column, size_t width) {
    return column == top->order || width >= WATCH_COLUMNS * FIGURE_WIDTH + SHORTEST_LABEL;
}

static char *describe_processes(const struct watch *watch) {
    const struct process *process = watch_process(watch);
    if (!process && watch->running > 1)
        return text_format("all %zu processes | %s", watch->running,
                           watch->profile->processes.items[0].command);
    VEC_EACH(other, watch->profile->processes)
        if (!process && (other->running || !watch->running)) process = other;
    if (!process) return xstrdup("no process");
    char *state = process->running && watch->running ? xstrdup("running")
                  : process->running                 ? xstrdup("detached")
                                                     : process_ending(process, (struct ending){0});
    char *text = text_format("process %u, %s | %s", process->record.pid, state, process->command);
    free(state);
    return text;
}

static void draw_totals(const struct top *top) {
    const struct watch *watch = top->watch;
    double totals[WATCH_COLUMNS] = {0};
    VEC_EACH(path, watch->paths)
        for (size_t i = 0; i < WATCH_COLUMNS; i++) totals[i] += path->figures[i];
    char *line = text_format(
        "%s %s | %s in %s | %s %s", watch->amount == watch->count ? watch->amount->name : "live",
        figure_text(top, WATCH_AMOUNT, totals[WATCH_AMOUNT]).text,
        figure_text(top, WATCH_GROWTH, totals[WATCH_GROWTH]).text,
        units_duration((int64_t)(watch->last_ns - watch->first_ns)).text,
        figure_text(top, WATCH_RATE, totals[WATCH_RATE]).text, column_name(top, WATCH_RATE));
    if (top->is_paused) text_append(&line, " | PAUSED");
    if (watch->marks & METRIC_ESTIMATED) text_append(&line, " | ~ estimated");
    if (watch->marks & METRIC_INCOMPLETE) text_append(&line, " | * incomplete");
    if (watch->warnings)
        text_append(&line, " | %zu warning%s in cairn report", watch->warnings,
                    units_plural((int64_t)watch->warnings));
    terminal_line(1, LINE_PLAIN, line);
    free(line);
}

static void draw_header(const struct top *top, size_t width) {
    char *processes = describe_processes(top->watch);
    char *line = text_format("cairn top | %s", processes);
    terminal_line(0, LINE_BOLD, line);
    free(processes);
    draw_totals(top);
    line[0] = '\0';
    for (size_t i = 0; i < top->chain.count; i++)
        text_append(&line, "%s%s", i ? " < " : "callers of ", label_text(top, top->chain.items[i]));
    char *fitted = text_fit(top->failure.text[0] ? top->failure.text : line, width);
    terminal_line(2, LINE_BOLD, fitted);
    free(fitted);
    line[0] = '\0';
    for (enum watch_column column = 0; column < WATCH_COLUMNS; column++) {
        if (!shows_column(top, column, width)) continue;
        const char *name = column_name(top, column);
        text_append(&line, "%*s%s", FIGURE_WIDTH - (int)strlen(name),
                    column == top->order ? ">" : "", name);
    }
    text_append(&line, "  %s", top->chain.count ? "called from" : "call path");
    terminal_line(3, LINE_DIM, line);
    free(line);
}

static void draw_row(const struct top *top, size_t index, size_t width) {
    const struct watch *watch = top->watch;
    const struct watch_row *row = &top->rows.items[index];
    char *line = xstrdup("");
    for (enum watch_column column = 0; column < WATCH_COLUMNS; column++)
        if (shows_column(top, column, width))
            text_append(&line, "%*s", FIGURE_WIDTH,
                        row->figures[column] != 0
                            ? figure_text(top, column, row->figures[column]).text
                            : ".");
    char *chain = xstrdup(label_text(top, row->label));
    if (row->call) chain_add_call(&chain, xstrdup(watch->texts.texts.items[row->call]));
    uint32_t node = row->heaviest;
    for (size_t i = 0; i < CALLERS_SHOWN && (node = watch->paths.items[node].caller); i++)
        text_append(&chain, " < %s", label_text(top, watch->tree.nodes.items[node].label));
    size_t used = strlen(line) + 2;
    char *fitted =
        chain_fit(chain, width > used + SHORTEST_LABEL / 2 ? width - used : SHORTEST_LABEL);
    text_append(&line, "  %s", fitted);
    terminal_line(HEADER_ROWS + index - top->first_shown,
                  index == top->cursor ? LINE_REVERSE : LINE_PLAIN, line);
    free(fitted);
    free(chain);
    free(line);
}

static void draw(struct top *top) {
    struct terminal_size size = terminal_begin(top->needs_clearing);
    top->needs_clearing = false;
    bool has_footer = size.rows > HEADER_ROWS + FOOTER_ROWS;
    top->page = has_footer ? size.rows - HEADER_ROWS - FOOTER_ROWS : 1;
    if (top->first_shown > top->cursor || top->rows.count <= top->page)
        top->first_shown = top->rows.count <= top->page ? 0 : top->cursor;
    if (top->cursor >= top->first_shown + top->page) top->first_shown = top->cursor + 1 - top->page;
    draw_header(top, size.columns);
    for (size_t i = top->first_shown; i < top->rows.count && i < top->first_shown + top->page; i++)
        draw_row(top, i, size.columns);
    if (!top->rows.count)
        terminal_line(HEADER_ROWS, LINE_PLAIN, "  Nothing has been recorded here.");
    if (has_footer)
        terminal_line(
            size.rows - 1, LINE_DIM,
            "q quit  l/g/r sort  Enter callers  Left back  Tab process  z zero  Space pause");
}

static void move_cursor(struct top *top, long distance) {
    long wanted = (long)top->cursor + distance;
    if (wanted >= (long)top->rows.count) wanted = (long)top->rows.count - 1;
    top->cursor = wanted > 0 ? (size_t)wanted : 0;
}

static void open_callers(struct top *top) {
    if (!top->rows.count || !top->rows.items[top->cursor].label) return;
    VEC_PUSH(top->chain, top->rows.items[top->cursor].label);
    list_rows(top, NO_LABEL);
}

static void sort_by(struct top *top, enum watch_column order) {
    top->order = order;
    list_rows(top, NO_LABEL);
}

static void switch_process(struct top *top, int direction) {
    watch_step_process(top->watch, direction);
    top->chain.count = top->cursor = 0;
    read_again(top);
}

static void obey(struct top *top, int key) {
    switch (key) {
    case 'k':
    case TERMINAL_UP: move_cursor(top, -1); break;
    case 'j':
    case TERMINAL_DOWN: move_cursor(top, 1); break;
    case TERMINAL_PAGE_UP: move_cursor(top, -(long)top->page); break;
    case TERMINAL_PAGE_DOWN: move_cursor(top, (long)top->page); break;
    case TERMINAL_HOME: top->cursor = 0; break;
    case TERMINAL_END: move_cursor(top, (long)top->rows.count); break;
    case '\n':
    case TERMINAL_RIGHT: open_callers(top); break;
    case TERMINAL_ESCAPE:
    case TERMINAL_LEFT:
        if (top->chain.count) list_rows(top, top->chain.items[--top->chain.count]);
        break;
    case 'l': sort_by(top, WATCH_AMOUNT); break;
    case 'g': sort_by(top, WATCH_GROWTH); break;
    case 'r': sort_by(top, WATCH_RATE); break;
    case 'p':
    case '\t': switch_process(top, 1); break;
    case TERMINAL_BACK_TAB: switch_process(top, -1); break;
    case 'z':
        watch_restart(top->watch);
        read_again(top);
        break;
    case ' ': top->is_paused = !top->is_paused; break;
    case 'L' - '@': top->needs_clearing = true; break;
    default: break;
    }
}

static bool choose_first_process(struct watch *watch, const struct top_options *options,
                                 struct error *err) {
    struct selection selection;
    struct error mismatch;
    selection_init(&selection, watch->profile);
    bool found = options->process &&
                 selection_filter(&selection, &(struct filter){FILTER_PROCESS, options->process}, 1,
                                  &mismatch);
    for (size_t i = 0; found && i < watch->profile->processes.count; i++)
        if (selection.processes[i] && !(watch->file && watch_process(watch)->running))
            watch_choose_process(watch, &watch->profile->processes.items[i]);
    selection_free(&selection);
    watch_restart(watch);
    return found || !options->process || options->process_is_a_hint ||
           error_set(err, "%s", mismatch.text);
}

bool top_show(struct watch *watch, const struct top_options *options, struct error *err) {
    enum { IDLE_MS = 1000 };
    if (!watch_read(watch, clock_now(), err) || !choose_first_process(watch, options, err) ||
        !terminal_open(err))
        return false;
    struct top top = {.watch = watch, .interval_ns = options->interval_ns, .order = options->order};
    read_again(&top);
    for (int key = TERMINAL_NO_KEY; key != 'q' && key != TERMINAL_HUNG_UP; obey(&top, key)) {
        if (!top.is_paused && watch->running && clock_now() >= top.due_ns) read_again(&top);
        draw(&top);
        uint64_t now = clock_now();
        uint64_t wait_ms = top.due_ns > now ? (top.due_ns - now) / 1000000 + 1 : 0;
        key = terminal_key(top.is_paused || !watch->running || wait_ms > IDLE_MS ? IDLE_MS
                                                                                 : (int)wait_ms);
    }
    terminal_close();
    VEC_FREE(top.rows);
    VEC_FREE(top.chain);
    return true;
}
