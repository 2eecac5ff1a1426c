/* text.c: memory over time, as a section of the default report and as a view of its own. */
#include "base/text.h"
#include "features/timeline/feature.h"
#include "features/timeline/rows.h"
#include "report/text/spark.h"

enum {
    LABEL_WIDTH = 14,
    NOTE_WIDTH = 34,
    NOTE_INDENT = 4,
    SECTION_COLUMNS = 48,
    MAX_COLUMNS = 100,
    MIN_COLUMNS = 16,
    HEAP_LINES = 6,
    LARGEST_PATHS = 5,
    NOTABLE_HEAP = 1 << 20,
};

#define NOTABLE_NS INT64_C(100000000)

struct chart {
    struct report *report;
    const struct timeline *timeline;
    struct time_range range;
    size_t columns;
};

typedef double row_reader(const struct timeline *timeline, size_t point, const void *row);

/* Of a row, within the chart's range. */
struct extent {
    double last, highest;
};

static double read_heap(const struct timeline *timeline, size_t point, const void *row) {
    (void)row;
    return (double)timeline->points.items[point].heap;
}

static double read_resident(const struct timeline *timeline, size_t point, const void *row) {
    (void)row;
    return (double)timeline->points.items[point].resident;
}

static double read_rate(const struct timeline *timeline, size_t point, const void *row) {
    (void)row;
    return timeline->points.items[point].bytes_per_second;
}

static double read_path(const struct timeline *timeline, size_t point, const void *row) {
    (void)timeline;
    return (double)((const struct timeline_path *)row)->bytes[point];
}

static size_t column_at(const struct chart *chart, int64_t time_ns) {
    double part = (double)(time_ns - chart->range.from_ns) /
                  (double)(chart->range.to_ns - chart->range.from_ns);
    return part <= 0 ? 0 : part >= 1 ? chart->columns - 1 : (size_t)(part * (double)chart->columns);
}

/* Each column gets the most that the row reached in it, so that no peak is drawn away. */
static struct extent fill_columns(const struct chart *chart, row_reader *read, const void *row,
                                  double *columns) {
    struct extent overall = {0};
    size_t filled = 0;
    for (size_t i = 0; i < chart->timeline->points.count; i++) {
        int64_t time_ns = chart->timeline->points.items[i].time_ns;
        if (time_ns > chart->range.to_ns) break;
        double value = read(chart->timeline, i, row);
        if (time_ns >= chart->range.from_ns) {
            size_t column = column_at(chart, time_ns);
            for (; filled <= column; filled++) columns[filled] = filled < column ? overall.last : 0;
            if (value > columns[column]) columns[column] = value;
        }
        overall.last = value;
    }
    for (size_t i = 0; i < chart->columns; i++) {
        if (i >= filled) columns[i] = overall.last;
        if (columns[i] > overall.highest) overall.highest = columns[i];
    }
    return overall;
}

static size_t note_room(const struct chart *chart) {
    return chart->report->screen.width - LABEL_WIDTH - chart->columns - 2;
}

/* A note that has no room beside the drawing goes below it. */
static void print_line(const struct chart *chart, const char *label, char *drawing,
                       const char *note) {
    struct screen *screen = &chart->report->screen;
    char *safe = text_safe(note);
    const char *beside = text_width(safe) <= note_room(chart) ? safe : "";
    screen_put(screen, STYLE_PLAIN, "  %-*s", LABEL_WIDTH - 2, label);
    screen_put(screen, STYLE_CYAN, "%s", drawing);
    screen_put(screen, STYLE_PLAIN, "%s%s\n", *beside ? "  " : "", beside);
    if (beside != safe) screen_words(screen, STYLE_PLAIN, NOTE_INDENT, 0, safe);
    free(safe);
    free(drawing);
}

/* The upper lines of a tall row are blank where the figure does not reach them. */
static char *draw_band(const struct chart *chart, const double *columns, double low, double high) {
    char *drawing = NULL;
    for (size_t i = 0; i < chart->columns; i++) {
        char *cell = spark_line(&chart->report->screen, &columns[i], 1, low, high);
        text_append(&drawing, "%s", low > 0 && columns[i] <= low ? " " : cell);
        free(cell);
    }
    return drawing;
}

static struct figure amount(const struct chart *chart, row_reader *read, double bytes) {
    struct report *report = chart->report;
    const struct metric *metric = report_metric(report, "peak_bytes");
    if (metric && read != read_resident)
        return screen_figure(&report->screen, metric, (int64_t)bytes,
                             selection_marks(report->selection, metric));
    struct figure plain;
    snprintf(plain.text, sizeof plain.text, "%s", units_bytes((int64_t)bytes).text);
    return plain;
}

static void print_series(const struct chart *chart, const char *label, row_reader *read,
                         int lines) {
    double columns[MAX_COLUMNS];
    struct extent overall = fill_columns(chart, read, NULL, columns);
    char *note = read == read_rate
                     ? text_format("up to %s", spark_rate(overall.highest).text)
                     : text_format("up to %s, end %s", amount(chart, read, overall.highest).text,
                                   amount(chart, read, overall.last).text);
    double band = overall.highest / lines;
    for (int line = lines; line--;)
        print_line(chart, line ? "" : label,
                   draw_band(chart, columns, line * band, (line + 1) * band), line ? "" : note);
    free(note);
}

/* Letters for the phases and markers, which the note then names. */
static void print_marks(const struct chart *chart, const char *label, enum timed_kind kind) {
    char *drawing = text_format("%*s", (int)chart->columns, "");
    char *note = NULL;
    struct interned names = {0};
    VEC_EACH(event, chart->timeline->events) {
        if (event->kind != kind || !timeline_overlaps(event, chart->range)) continue;
        size_t known = names.texts.count;
        uint32_t id = intern(&names, event->name);
        char letter = (char)(id >= 26 ? '+' : (kind == TIMED_PHASE ? 'A' : 'a') + (int)id);
        if (id == known && id < 26)
            text_append(&note, "%s%c %s", note ? ", " : "", letter, event->name);
        size_t first = column_at(chart, event->start_ns);
        memset(drawing + first, '-', column_at(chart, event->end_ns) - first + 1);
        drawing[first] = letter;
    }
    if (note)
        print_line(chart, label, drawing, note);
    else
        free(drawing);
    interned_free(&names);
    free(note);
}

static void print_chart(const struct chart *chart, const char *heading, int heap_lines) {
    struct screen *screen = &chart->report->screen;
    struct figure from = units_duration(chart->range.from_ns);
    screen_put(screen, STYLE_BOLD, "%-*s", LABEL_WIDTH, heading);
    screen_put(screen, STYLE_DIM, "%s%*s\n", from.text, (int)(chart->columns - strlen(from.text)),
               units_duration(chart->range.to_ns).text);
    if (chart->timeline->has_heap) print_series(chart, "heap", read_heap, heap_lines);
    if (chart->timeline->has_resident) print_series(chart, "resident", read_resident, 1);
    if (chart->timeline->has_readings) print_series(chart, "allocating", read_rate, 1);
    print_marks(chart, "phases", TIMED_PHASE);
    print_marks(chart, "markers", TIMED_MARKER);
}

static struct chart chart_of(struct report *report, const struct timeline *timeline, size_t most) {
    struct chart chart = {report, timeline, report->range, most};
    if (chart.range.to_ns > timeline->end_ns) chart.range.to_ns = timeline->end_ns;
    size_t beside = LABEL_WIDTH + NOTE_WIDTH;
    if (report->screen.width < beside + most)
        chart.columns = report->screen.width < beside + MIN_COLUMNS ? MIN_COLUMNS
                                                                    : report->screen.width - beside;
    return chart;
}

static bool has_marks(const struct timeline *timeline) {
    VEC_EACH(event, timeline->events)
        if (!timeline_is_span(event)) return true;
    return false;
}

void over_time_section(struct report *report, struct summary *summary) {
    (void)summary;
    struct timeline *timeline = timeline_new(report->selection, NULL);
    bool is_whole = !selection_splits_processes(report->selection); /* as the chart's figures are */
    bool is_notable = timeline->points.items[timeline->peak].heap >= NOTABLE_HEAP ||
                      (timeline->has_heap && timeline->end_ns >= 10 * NOTABLE_NS);
    if (is_whole && (has_marks(timeline) || (is_notable && timeline->end_ns >= NOTABLE_NS))) {
        struct chart chart = chart_of(report, timeline, SECTION_COLUMNS);
        fputc('\n', report->screen.out);
        print_chart(&chart, "OVER TIME", 1);
    }
    timeline_events_brief(report, timeline);
    timeline_free(timeline);
}

static char *rate_of(const struct timeline_row *row) {
    char *rate = row->growing ? place_rate(row->growing) : xstrdup("");
    if (*rate) text_append(&rate, "  ");
    return rate;
}

/* The room for the rows' labels: beside the drawings if each place and library call fits there, and
 * else below them. */
static size_t label_room(const struct chart *chart, const struct timeline_rows *rows) {
    size_t rates = 0;
    size_t places = 0;
    VEC_EACH(row, rows->list) {
        char *rate = rate_of(row);
        char *safe = text_safe(row->label);
        char *callers = strstr(safe, " < ");
        if (callers) *callers = '\0';
        if (text_width(rate) > rates) rates = text_width(rate);
        if (text_width(safe) > places) places = text_width(safe);
        free(safe);
        free(rate);
    }
    size_t room = rates + places <= note_room(chart) ? note_room(chart)
                                                     : chart->report->screen.width - NOTE_INDENT;
    return room > rates ? room - rates : 0;
}

static void print_row(const struct chart *chart, const struct timeline_row *row,
                      const char *label) {
    double columns[MAX_COLUMNS];
    struct extent overall = fill_columns(chart, read_path, row->path, columns);
    char *note = rate_of(row);
    text_append(&note, "%s", label);
    print_line(chart, amount(chart, read_path, overall.highest).text,
               spark_from_zero(&chart->report->screen, columns, chart->columns), note);
    free(note);
}

static void print_paths(const struct chart *chart, const struct timeline_rows *rows) {
    struct report *report = chart->report;
    if (!rows->list.count) return;
    char **labels = (char **)xcalloc(rows->list.count, sizeof *labels);
    for (size_t i = 0; i < rows->list.count; i++) labels[i] = xstrdup(rows->list.items[i].label);
    chains_shorten(labels, rows->list.count, label_room(chart, rows));
    for (size_t i = 0; i < rows->list.count; i++) {
        if (i == chart->timeline->largest)
            summary_heading(report, "SMALLER, BUT GROWING");
        else if (!i)
            summary_heading(report, "LARGEST CALL PATHS");
        print_row(chart, &rows->list.items[i], labels[i]);
        free(labels[i]);
    }
    free((void *)labels);
    size_t left = rows->growing.list.count;
    VEC_EACH(row, rows->list) left -= row->growing != NULL;
    if (left) {
        char *command = report_command(report, "--view growth");
        char *line = text_format("other growing places (%zu): %s", left, command);
        screen_wrap(&report->screen, STYLE_DIM, "", 2, line);
        free(line);
        free(command);
    }
    if (!chart->timeline->has_readings)
        screen_wrap(&report->screen, STYLE_YELLOW, "", 2, TIMELINE_NO_READINGS);
}

static void print_kills(const struct chart *chart, const struct timeline_rows *rows) {
    char *drawing = text_format("%*s", (int)chart->columns, "");
    const struct timeline_kill *first = NULL;
    size_t count = 0;
    VEC_EACH(kill, rows->kills) {
        if (kill->time_ns < chart->range.from_ns || kill->time_ns > chart->range.to_ns) continue;
        drawing[column_at(chart, kill->time_ns)] = 'x';
        if (!count++) first = kill;
    }
    if (!first) {
        free(drawing);
        return;
    }
    print_line(chart, "killed", drawing, "");
    char *text = xstrdup(first->text);
    if (count > 1) text_append(&text, " Others that did not end by themselves: %zu.", count - 1);
    screen_wrap(&chart->report->screen, STYLE_YELLOW, "", 2, text);
    free(text);
}

bool timeline_view(struct report *report, struct error *err) {
    (void)err;
    size_t paths = report->limit ? report->limit : LARGEST_PATHS;
    struct timeline_rows *rows = timeline_rows_new(report, paths, paths);
    const struct timeline *timeline = rows->timeline;
    size_t most = report->screen.width / 2;
    struct chart chart = chart_of(report, timeline, most < MAX_COLUMNS ? most : MAX_COLUMNS);
    if (report->selection->description)
        screen_wrap(&report->screen, STYLE_YELLOW, "only", 5, report->selection->description);
    if (timeline_ignores_threads(report->selection))
        screen_wrap(&report->screen, STYLE_YELLOW, "", 0, TIMELINE_BY_PROCESS);
    print_chart(&chart, "OVER TIME", HEAP_LINES);
    print_kills(&chart, rows);
    print_paths(&chart, rows);
    struct hosts hosts = hosts_list(report->selection);
    if (hosts.count > 1) {
        fputc('\n', report->screen.out);
        hosts_print(report, &hosts);
    }
    VEC_FREE(hosts);
    timeline_events_print(report, timeline);
    timeline_rows_free(rows);
    return true;
}
