#include "report/findings.h"

#include "base/text.h"
#include "base/units.h"
#include "features/leaks/suppress.h"
#include "report/json.h"
#include "report/summary/summary.h"

/* One place gets one finding on each subject. */
enum subject { SUBJECT_NONE, SUBJECT_HELD, SUBJECT_TIME };

/* X(name, subject, aside), in the order shown. A kind with an aside gives way to another finding of
 * its place and subject, and adds its figure and those words to it; with "", its own first clause.
 */
/* clang-format off */
#define KINDS(X) \
    X(lost, HELD, NULL) \
    X(growing, HELD, "") \
    X(outside, NONE, NULL) \
    X(not_freed, HELD, "not freed") \
    X(peak, HELD, "at the peak") \
    X(reachable, HELD, "reachable at the end") \
    X(churn, NONE, NULL) \
    X(untouched, HELD, NULL) \
    X(pinned, HELD, NULL) \
    X(one_thread, NONE, NULL) \
    X(hot, TIME, NULL) \
    X(waiting, TIME, "waiting") \
    X(slow, TIME, "elapsed") \
    X(reads, NONE, NULL) \
    X(writes, NONE, NULL) \
    X(mapped, NONE, NULL) \
    X(remaps, NONE, NULL) \
    /* end */
/* clang-format on */

#define DECLARE(name, subject, aside) extern const struct finding_kind finding_##name;
#define LIST(name, subject, aside) {&finding_##name, SUBJECT_##subject, aside},
KINDS(DECLARE)
static const struct kind_row {
    const struct finding_kind *kind;
    enum subject subject;
    const char *aside;
} kinds[] = {KINDS(LIST)};

enum { TITLE_WIDTH = 14, ROOM_FOR_CHAIN = 56, CHAIN_INDENT = 5, HELD_LINES = 3 };

#define NO_FUNCTION "<outside the heap>"

void findings_search(struct report *report, struct findings *findings,
                     const struct finding_search *search) {
    const struct metric *metric = report_metric(report, search->metric);
    if (!metric || sums_total(report->selection, metric) < search->at_least) return;
    struct sites *sites = sites_new(report, metric, search->own_only);
    VEC_PUSH(findings->owned, sites);
    const struct sums *sums = sites->by_frame;
    struct sums *overall = sums_overall(sums);
    struct ranking ranking = sums_rank(sums);
    for (size_t i = 0; i < ranking.count && i < search->most; i++) {
        struct ranked site = ranking.items[i];
        if (site.value < search->at_least || (i && site.value < sums_value(overall, 0, 0) / 20))
            break;
        char *text = xstrdup(summary_with_margin(report, metric, site.value).text);
        if (sums_columns(sums) > 1)
            text_append(&text, " in %s block%s",
                        screen_cell(&report->screen, sums, site.row, 1).text,
                        units_plural(sums_value(sums, site.row, 1)));
        text_append(&text, "%s", search->suffix);
        VEC_PUSH(findings->list,
                 (struct finding){
                     .kind = search->kind, .sites = sites, .frame = site.row, .text = text});
    }
    VEC_FREE(ranking);
    sums_free(overall);
}

static const struct kind_row *row_of(const struct finding *finding) {
    const struct kind_row *row = kinds;
    while (row->kind != finding->kind) row++;
    return row;
}

static const struct held *held_at(const struct finding *finding, uint32_t frame) {
    VEC_EACH(held, finding->held)
        if (held->frame == frame) return held;
    return NULL;
}

/* The finding that this one gives way to, or NULL: one of its own place, or else the leak that
 * holds most of its blocks. */
static struct finding *host_of(const struct findings *findings, const struct finding *guest) {
    const struct kind_row *row = row_of(guest);
    if (!row->aside) return NULL;
    VEC_EACH(other, findings->list)
        if (other->frame == guest->frame && row_of(other)->subject == row->subject &&
            (other < guest || !row_of(other)->aside))
            return other;
    VEC_EACH(other, findings->list) {
        const struct held *held = held_at(other, guest->frame);
        if (held && row->subject == SUBJECT_HELD && held->bytes >= guest->value / 2) return other;
    }
    return NULL;
}

static void add_aside(struct report *report, struct finding *host, const struct finding *guest) {
    const char *aside = row_of(guest)->aside;
    const struct held *held = guest->frame == host->frame ? NULL : held_at(host, guest->frame);
    if (!*aside)
        text_append(&host->text, "; %.*s", (int)strcspn(guest->text, ","), guest->text);
    else if (guest->value != (held ? held->bytes : host->value))
        text_append(&host->text, "; %s %s",
                    screen_cell(&report->screen, guest->sites->by_frame, guest->frame, 0).text,
                    aside);
    else
        return;
    if (!held) return;
    char *name =
        function_label(report->profile, report->profile->frames.items[held->frame].function);
    text_append(&host->text, " from %s", name);
    free(name);
}

static void finding_free(struct finding *finding) {
    free(finding->text);
    free(finding->place);
    VEC_FREE(finding->held);
}

static void remove_finding(struct findings *findings, size_t index) {
    struct finding *finding = &findings->list.items[index];
    memmove(finding, finding + 1, (--findings->list.count - index) * sizeof *finding);
}

static void join_repeats(struct report *report, struct findings *findings) {
    for (size_t i = 0; i < findings->list.count;) {
        struct finding *guest = &findings->list.items[i];
        struct finding *host = host_of(findings, guest);
        if (!host) {
            i++;
            continue;
        }
        add_aside(report, host, guest);
        guest->host_kind = host->kind;
        guest->host_frame = host->frame;
        VEC_PUSH(findings->asides, *guest);
        remove_finding(findings, i);
    }
}

/* A suppressed leak takes with it the findings that would have been joined to it. */
static void drop_suppressed(struct report *report, struct findings *findings, const char *name) {
    const struct metric *metric = report_metric(report, name);
    if (!metric) return;
    struct sites *suppressed = sites_new(report, metric, false);
    for (size_t i = findings->list.count; i--;) {
        struct finding *finding = &findings->list.items[i];
        int64_t bytes = sums_value(suppressed->by_frame, finding->frame, 0);
        /* The other kinds' own figures have lost what is suppressed. */
        bool counts_it = finding->kind == &finding_peak || finding->kind == &finding_growing;
        if (!counts_it || bytes <= finding->value / 2) continue;
        finding_free(finding);
        remove_finding(findings, i);
    }
    sites_free(suppressed);
}

struct findings findings_collect(struct report *report) {
    struct findings findings = {0};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) kinds[i].kind->find(report, &findings);
    VEC_EACH(finding, findings.list) {
        if (finding->metric) continue;
        finding->metric = sums_metric(finding->sites->by_frame, 0)->name;
        finding->value = sums_value(finding->sites->by_frame, finding->frame, 0);
    }
    drop_suppressed(report, &findings, METRIC_SUPPRESSED_LOST);
    drop_suppressed(report, &findings, METRIC_SUPPRESSED_REACHABLE);
    join_repeats(report, &findings);
    return findings;
}

void findings_free(struct findings *findings) {
    VEC_EACH(finding, findings->list) finding_free(finding);
    VEC_EACH(finding, findings->asides) finding_free(finding);
    VEC_FREE(findings->asides);
    VEC_EACH(sites, findings->owned) sites_free(*sites);
    VEC_FREE(findings->list);
    VEC_FREE(findings->owned);
}

char *finding_chain(struct report *report, const struct finding *finding) {
    return finding->sites ? sites_chain(report, finding->frame, finding->sites)
                          : xstrdup(finding->place);
}

char *finding_held_line(const struct report *report, const struct finding *finding, size_t index) {
    size_t count = finding->held.count;
    if (index >= count || index > HELD_LINES) return NULL;
    size_t places = index < HELD_LINES ? 1 : count - index;
    const struct held *held = &finding->held.items[index];
    uint64_t bytes = 0;
    uint64_t blocks = 0;
    for (size_t i = 0; i < places; i++) {
        bytes += (uint64_t)held[i].bytes;
        blocks += (uint64_t)held[i].count;
    }
    char *place = places > 1 ? text_format("%s other places", units_exact((int64_t)places).text)
                             : frame_label(report->profile, held->frame);
    char *line =
        text_format("holds %s in %s block%s from %s", units_bytes((int64_t)bytes).text,
                    units_count((int64_t)blocks).text, units_plural((int64_t)blocks), place);
    free(place);
    return line;
}

static void print_fitted(struct screen *screen, enum style style, size_t indent, size_t used,
                         const char *text) {
    char *fitted = chain_fit(text, screen->width - indent);
    screen_put(screen, style, "%*s%s\n", (int)(indent - used), "", fitted);
    free(fitted);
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
        print_fitted(screen, STYLE_PLAIN, indent, TITLE_WIDTH + text_width(finding->text), chain);
        char *source = source_line(report->profile, finding->frame);
        if (source) print_fitted(screen, STYLE_DIM, indent + 2, 0, source);
        free(source);
    } else {
        screen_wrap(screen, finding->kind->style, title, TITLE_WIDTH, finding->text);
        print_fitted(screen, STYLE_PLAIN, CHAIN_INDENT, 0, chain);
    }
    size_t indent = is_wide ? TITLE_WIDTH : CHAIN_INDENT;
    char *line;
    for (size_t i = 0; (line = finding_held_line(report, finding, i)); i++) {
        print_fitted(screen, STYLE_PLAIN, indent, 0, line);
        free(line);
    }
    if (finding->next_step) screen_wrap(screen, STYLE_PLAIN, "", indent, finding->next_step);
    free(chain);
    free(title);
}

static json_t *figure_json(const struct finding *finding) {
    return json_pack("{ss so sI}", "kind", finding->kind->title, "metric",
                     json_text(finding->metric), "value", (json_int_t)finding->value);
}

void findings_json(struct report *report, json_t *root) {
    struct findings findings = findings_collect(report);
    json_t *list = json_array();
    VEC_EACH(finding, findings.list) {
        const struct frame *frame = &report->profile->frames.items[finding->frame];
        json_t *also = json_array();
        VEC_EACH(aside, findings.asides)
            if (aside->host_frame == finding->frame && aside->host_kind == finding->kind)
                json_array_append_new(also, figure_json(aside));
        json_t *entry = figure_json(finding);
        json_object_update_new(
            entry, json_pack("{so so sI so}", "function",
                             json_text(finding->sites
                                           ? report->profile->functions.items[frame->function].name
                                           : NO_FUNCTION),
                             "file", json_text(frame->file), "line", (json_int_t)frame->line,
                             "also", also));
        json_array_append_new(list, entry);
    }
    json_object_set_new(root, "findings", list);
    findings_free(&findings);
}
