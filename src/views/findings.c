#include "views/findings.h"

#include "base/text.h"
#include "base/units.h"
#include "views/json.h"
#include "views/summary.h"

/* One place gets one finding on each subject. */
enum subject { SUBJECT_NONE, SUBJECT_HELD, SUBJECT_TIME };

/* X(name, subject, aside), in the order shown. A kind with an aside gives way to another finding of
 * its place and subject, and adds its figure and those words to it; with "", its own first clause.
 */
/* clang-format off */
#define KINDS(X) \
    X(lost, HELD, NULL) \
    X(growing, HELD, "") \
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

enum { TITLE_WIDTH = 14, ROOM_FOR_CHAIN = 56, CHAIN_INDENT = 5 };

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
        VEC_PUSH(findings->list, (struct finding){search->kind, sites, site.row, text});
    }
    VEC_FREE(ranking);
    sums_free(overall);
}

static const struct kind_row *row_of(const struct finding *finding) {
    const struct kind_row *row = kinds;
    while (row->kind != finding->kind) row++;
    return row;
}

/* The finding that this one gives way to, or NULL. */
static struct finding *host_of(const struct findings *findings, const struct finding *guest) {
    const struct kind_row *row = row_of(guest);
    if (!row->aside) return NULL;
    VEC_EACH(other, findings->list)
        if (other->frame == guest->frame && row_of(other)->subject == row->subject &&
            (other < guest || !row_of(other)->aside))
            return other;
    return NULL;
}

static int64_t value_of(const struct finding *finding) {
    return sums_value(finding->sites->by_frame, finding->frame, 0);
}

static void add_aside(struct report *report, struct finding *host, const struct finding *guest) {
    const char *aside = row_of(guest)->aside;
    if (!*aside)
        text_append(&host->text, "; %.*s", (int)strcspn(guest->text, ","), guest->text);
    else if (value_of(guest) != value_of(host))
        text_append(&host->text, "; %s %s",
                    screen_cell(&report->screen, guest->sites->by_frame, guest->frame, 0).text,
                    aside);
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
        VEC_PUSH(findings->asides, *guest);
        memmove(guest, guest + 1, (--findings->list.count - i) * sizeof *guest);
    }
}

struct findings findings_collect(struct report *report) {
    struct findings findings = {0};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) kinds[i].kind->find(report, &findings);
    join_repeats(report, &findings);
    return findings;
}

void findings_free(struct findings *findings) {
    VEC_EACH(finding, findings->list) free(finding->text);
    VEC_EACH(finding, findings->asides) free(finding->text);
    VEC_FREE(findings->asides);
    VEC_EACH(sites, findings->owned) sites_free(*sites);
    VEC_FREE(findings->list);
    VEC_FREE(findings->owned);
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
    char *chain = sites_chain(report, finding->frame, finding->sites);
    if (TITLE_WIDTH + widest + ROOM_FOR_CHAIN <= screen->width) {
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
    free(chain);
    free(title);
}

static json_t *figure_json(const struct finding *finding) {
    const struct sums *sums = finding->sites->by_frame;
    return json_pack("{ss so sI}", "kind", finding->kind->title, "metric",
                     json_text(sums_metric(sums, 0)->name), "value", (json_int_t)value_of(finding));
}

void findings_json(struct report *report, json_t *root) {
    struct findings findings = findings_collect(report);
    json_t *list = json_array();
    VEC_EACH(finding, findings.list) {
        const struct frame *frame = &report->profile->frames.items[finding->frame];
        json_t *also = json_array();
        VEC_EACH(aside, findings.asides)
            if (aside->frame == finding->frame &&
                row_of(aside)->subject == row_of(finding)->subject)
                json_array_append_new(also, figure_json(aside));
        json_t *entry = figure_json(finding);
        json_object_update_new(
            entry,
            json_pack("{so so sI so}", "function",
                      json_text(report->profile->functions.items[frame->function].name), "file",
                      json_text(frame->file), "line", (json_int_t)frame->line, "also", also));
        json_array_append_new(list, entry);
    }
    json_object_set_new(root, "findings", list);
    findings_free(&findings);
}
