#include "report/summary/layout.h"

#include "base/text.h"
#include "base/units.h"
#include "report/feature.h"

enum { ROWS_PER_MAIN_FINDING = 8 };

/* The first finding of each event, and the first few, come before any section. */
enum { PRIORITY_MAIN_FINDING = PRIORITY_ALERT + 1, PRIORITY_FIRST_OF_EVENT, PRIORITY_ALWAYS };

/* The clocks share one group of metrics, but are asked for one by one. */
static const char *event_of(const struct finding *finding) {
    if (!finding->sites) return NULL;
    const struct metric *metric = sums_metric(finding->sites->by_frame, 0);
    return metric->unit == UNIT_NANOSECONDS ? metric->name : metric->event;
}

int layout_priority(const struct findings *findings, size_t index, size_t height) {
    const struct finding *finding = &findings->list.items[index];
    bool leads_event = event_of(finding) != NULL;
    bool leads_kind = true;
    for (const struct finding *other = findings->list.items; other < finding; other++) {
        leads_event &= event_of(other) != event_of(finding);
        leads_kind &= other->kind != finding->kind;
    }
    if (!index) return PRIORITY_ALWAYS;
    if (leads_event || (leads_kind && finding->kind->is_fault)) return PRIORITY_FIRST_OF_EVENT;
    return index < height / ROWS_PER_MAIN_FINDING ? PRIORITY_MAIN_FINDING : PRIORITY_USUAL;
}

/* One row is left for the shell's prompt. */
static void fit(struct layout *layout, size_t height, size_t note_rows) {
    size_t used = layout->head.rows + layout->foot.rows + 1;
    size_t wanted = used;
    VEC_EACH(part, layout->parts) wanted += part->buffer.rows;
    if (wanted <= height) return;
    used += note_rows;
    VEC_EACH(part, layout->parts) part->hidden = false;
    for (int priority = PRIORITY_ALWAYS; priority >= PRIORITY_SPARE; priority--) {
        bool lacks_finding = false; /* a smaller stake does not take a larger one's room */
        for (size_t i = 0; i < layout->parts.count; i++) {
            struct laid_part *part = &layout->parts.items[i];
            bool is_finding = i < layout->finding_count;
            bool follows = is_finding && lacks_finding && priority != PRIORITY_FIRST_OF_EVENT;
            if (part->priority == priority && part->buffer.rows) {
                part->hidden =
                    priority != PRIORITY_ALWAYS && (follows || used + part->buffer.rows > height);
                if (!part->hidden) used += part->buffer.rows;
            }
            lacks_finding |= part->hidden;
        }
    }
}

/* "finding 3" or "findings 2, 4-6", which explains a gap in the numbers; NULL if none is hidden. */
static char *hidden_findings(const struct layout *layout) {
    char *numbers = NULL;
    size_t count = 0;
    for (size_t i = 0; i < layout->finding_count; i++) {
        if (!layout->parts.items[i].hidden) continue;
        size_t first = i;
        while (i + 1 < layout->finding_count && layout->parts.items[i + 1].hidden) i++;
        text_append(&numbers, "%s%zu", count ? ", " : "", first + 1);
        if (i > first) text_append(&numbers, "-%zu", i + 1);
        count += i - first + 1;
    }
    return count ? reconcat(numbers, "finding", units_plural((int64_t)count), " ", numbers, NULL)
                 : NULL;
}

static void print_left_out(struct screen *screen, const struct layout *layout) {
    size_t sections = 0;
    for (size_t i = layout->finding_count; i < layout->parts.count; i++)
        sections += layout->parts.items[i].hidden;
    char *line = hidden_findings(layout);
    if (sections)
        text_append(&line, "%s%zu section%s", line ? " and " : "", sections,
                    units_plural((int64_t)sections));
    if (!line) return;
    char *note = text_format("%s adds %s", layout->command, line);
    /* Rows are scarce here, and the line above has a whole command. */
    if (text_width(note) > screen->width) note = reconcat(note, "--all adds ", line, NULL);
    screen_wrap(screen, STYLE_DIM, "", 0, note);
    free(note);
    free(line);
}

/* The note on what was left out takes room too, and how much depends on what that is. */
void layout_fit(struct layout *layout, struct screen *screen) {
    for (size_t note_rows = 0;; note_rows++) {
        fit(layout, screen->height, note_rows);
        struct output_buffer note;
        output_buffer_begin(&note, screen);
        print_left_out(screen, layout);
        output_buffer_end(&note, screen);
        output_buffer_finish(&note, screen, false);
        if (note.rows <= note_rows) return;
    }
}

void layout_print(struct layout *layout, struct screen *screen) {
    output_buffer_finish(&layout->head, screen, true);
    VEC_EACH(part, layout->parts) output_buffer_finish(&part->buffer, screen, !part->hidden);
    output_buffer_finish(&layout->foot, screen, true);
    print_left_out(screen, layout);
    VEC_FREE(layout->parts);
    free(layout->command);
}
