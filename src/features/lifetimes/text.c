/* text.c: cairn report --view lifetimes. */
#include <math.h>

#include "base/text.h"
#include "features/lifetimes/feature.h"
#include "model/labels.h"
#include "report/general/sites.h"

enum { USUAL_PLACES = 5, FREERS_SHOWN = 4, BAR_WIDTH = 24 };

struct listing_state {
    struct report *report;
    const struct metric *freed, *short_lived;
    struct sites *sites;
};

static struct figure figure_of(const struct listing_state *state, const struct metric *metric,
                               int64_t value) {
    return screen_figure(&state->report->screen, metric, value,
                         selection_marks(state->report->selection, metric));
}

static void add_figures(const struct listing_state *state, struct table *table, int64_t count,
                        int64_t whole) {
    table_cell(table, figure_of(state, state->short_lived, count).text);
    table_cell(table, units_share(count, whole).text);
}

static void print_histogram(const struct listing_state *state, const struct lifetime_place *place) {
    struct screen *screen = &state->report->screen;
    struct table table = TABLE_OF("blocks", "%", "lifetime");
    size_t first = 0;
    size_t end = LIFETIME_CLASSES;
    while (first < end && !place->counts[first]) first++;
    while (first < end && !place->counts[end - 1]) end--;
    char *widest = lifetime_class_label(LIFETIME_CLASSES - 2);
    for (size_t number = first; number < end; number++) {
        add_figures(state, &table, place->counts[number], place->freed);
        char *label = lifetime_class_label(number);
        double part = fmin(1, (double)place->counts[number] / (double)place->freed);
        if (part > 0) text_append(&label, "%*s", (int)(strlen(widest) + 2 - strlen(label)), "");
        for (int i = 0; i < ceil(BAR_WIDTH * part); i++)
            text_append(&label, "%s", screen->unicode ? "█" : "#");
        table_label(&table, "%s", label);
        free(label);
    }
    free(widest);
    if (place->untimed > 0) {
        add_figures(state, &table, place->untimed, place->freed);
        table_label(&table, "not timed");
    }
    table_print(&table, screen);
}

static void print_freers(const struct listing_state *state, const struct lifetime_place *place) {
    struct report *report = state->report;
    struct sites *frees = sites_empty(report, state->freed);
    VEC_EACH(entry, place->frees) sites_put(report, frees, entry->row, entry->value);
    struct table table = TABLE_OF("blocks", "%", "freed at");
    size_t shown = place->freers.count <= FREERS_SHOWN + 1 ? place->freers.count : FREERS_SHOWN;
    uint64_t rest = 0;
    VEC_EACH(entry, place->freers) {
        if ((size_t)(entry - place->freers.items) >= shown) {
            rest += entry->value;
            continue;
        }
        add_figures(state, &table, entry->value, place->freed);
        char *chain = entry->row ? sites_chain(report, entry->row, frees) : xstrdup("unknown");
        table_label(&table, "%s", chain);
        free(chain);
    }
    if (rest) {
        add_figures(state, &table, (int64_t)rest, place->freed);
        table_label(&table, "other places (%zu)", place->freers.count - shown);
    }
    table_print(&table, &report->screen);
    sites_free(frees);
}

static void print_place(const struct listing_state *state, const struct lifetime_place *place) {
    struct screen *screen = &state->report->screen;
    char *chain = sites_chain(state->report, place->frame, state->sites);
    fputc('\n', screen->out);
    screen_chain(screen, STYLE_BOLD, 0, 0, chain);
    free(chain);
    char *totals = text_format("%s freed | %s short-lived | %s not freed",
                               figure_of(state, state->freed, place->freed).text,
                               figure_of(state, state->short_lived, place->short_lived).text,
                               figure_of(state, state->freed, place->not_freed).text);
    screen_clauses(screen, STYLE_PLAIN, totals);
    free(totals);
    print_histogram(state, place);
    if (place->freers.count) print_freers(state, place);
}

static bool refuse(const struct report *report, struct error *err) {
    if (*report->selection->heap)
        return error_set(err, "lifetimes are recorded only for malloc's heap; leave out --heap");
    if (!report_metric(report, "freed_count"))
        return error_set(err, "this run recorded no heap; record it again with -e MEMLEAK");
    if (selection_metric(report->selection, "short_lived_count"))
        return error_set(err, "a sampled heap has no lifetimes; record it again with -e MEMLEAK, "
                              "and no period or probability");
    return error_set(err,
                     "this profile is from a cairn that recorded no lifetimes; record it again");
}

bool lifetimes_view(struct report *report, struct error *err) {
    struct listing_state state = {report, report_metric(report, "freed_count"),
                                  report_metric(report, "short_lived_count"), NULL};
    if (!state.freed || !state.short_lived) return refuse(report, err);
    report_title(report,
                 xstrdup("lifetimes: the allocations that a block's thread made while it lived"));
    state.sites = sites_new(report, state.freed, false);
    size_t all;
    struct lifetime_places places =
        lifetime_places_of(report->selection, state.sites->folding,
                           report->limit ? report->limit : USUAL_PLACES, &all);
    if (!all) screen_put(&report->screen, STYLE_PLAIN, "No block was freed.\n");
    VEC_EACH(place, places) print_place(&state, place);
    if (all > places.count) {
        fputc('\n', report->screen.out);
        screen_put(&report->screen, STYLE_DIM, "other places (%zu); --limit shows more\n",
                   all - places.count);
    }
    lifetime_places_free(&places);
    sites_free(state.sites);
    return true;
}
