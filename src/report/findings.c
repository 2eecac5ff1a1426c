#include "report/findings.h"

#include "base/text.h"
#include "base/units.h"
#include "report/feature.h"

enum { TITLE_WIDTH = 14, ROOM_FOR_CHAIN = 56, CHAIN_INDENT = 5, HELD_LINES = 3 };

static const struct held *held_at(const struct finding *finding, uint32_t frame) {
    VEC_EACH(held, finding->held)
        if (held->frame == frame) return held;
    return NULL;
}

/* The finding that this one gives way to, or NULL: one of its own place, or else the one that
 * holds most of its blocks. */
static struct finding *join_target(const struct findings *findings, const struct finding *minor) {
    const struct finding_kind *kind = minor->kind;
    if (!kind->joined_as) return NULL;
    VEC_EACH(other, findings->list)
        if (other->frame == minor->frame && other->kind->subject == kind->subject &&
            (other < minor || !other->kind->joined_as))
            return other;
    VEC_EACH(other, findings->list) {
        const struct held *held = held_at(other, minor->frame);
        if (held && kind->subject == SUBJECT_MEMORY && held->bytes >= minor->value / 2)
            return other;
    }
    return NULL;
}

static void add_joined(struct report *report, struct finding *target, const struct finding *minor) {
    const char *words = minor->kind->joined_as;
    const struct held *held = minor->frame == target->frame ? NULL : held_at(target, minor->frame);
    if (!*words)
        text_append(&target->text, "; %.*s", (int)strcspn(minor->text, ","), minor->text);
    else if (minor->value != (held ? held->bytes : target->value))
        text_append(&target->text, "; %s %s",
                    screen_cell(&report->screen, minor->sites->by_frame, minor->frame, 0).text,
                    words);
    else
        return;
    if (!held) return;
    char *name =
        function_label(report->profile, report->profile->frames.items[held->frame].function);
    text_append(&target->text, " from %s", name);
    free(name);
}

static void finding_free(struct finding *finding) {
    free(finding->text);
    free(finding->place);
    VEC_FREE(finding->held);
}

static void take_out(struct findings *findings, size_t index) {
    struct finding *finding = &findings->list.items[index];
    memmove(finding, finding + 1, (--findings->list.count - index) * sizeof *finding);
}

void findings_remove(struct findings *findings, size_t index) {
    finding_free(&findings->list.items[index]);
    take_out(findings, index);
}

static void join_repeats(struct report *report, struct findings *findings) {
    for (size_t i = 0; i < findings->list.count;) {
        struct finding *minor = &findings->list.items[i];
        struct finding *target = join_target(findings, minor);
        if (!target) {
            i++;
            continue;
        }
        add_joined(report, target, minor);
        minor->joined_kind = target->kind;
        minor->joined_frame = target->frame;
        VEC_PUSH(findings->joined, *minor);
        take_out(findings, i);
    }
}

struct findings findings_collect(struct report *report) {
    struct findings findings = {0};
    FEATURES_EACH(kind, findings) kind->run(report, &findings, kind);
    VEC_EACH(finding, findings.list) {
        if (finding->metric) continue;
        finding->metric = sums_metric(finding->sites->by_frame, 0)->name;
        finding->value = sums_value(finding->sites->by_frame, finding->frame, 0);
    }
    for (size_t i = 0; features[i]; i++)
        if (features[i]->filter_findings) features[i]->filter_findings(report, &findings);
    join_repeats(report, &findings);
    return findings;
}

void findings_free(struct findings *findings) {
    VEC_EACH(finding, findings->list) finding_free(finding);
    VEC_EACH(finding, findings->joined) finding_free(finding);
    VEC_FREE(findings->joined);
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

static struct json *figure_json(const struct finding *finding) {
    return JSON_OBJECT({"kind", json_text(finding->kind->title)},
                       {"metric", json_text(finding->metric)},
                       {"value", json_integer(finding->value)});
}

struct json *findings_json(struct report *report) {
    struct findings findings = findings_collect(report);
    struct json *list = json_array();
    VEC_EACH(finding, findings.list) {
        struct json *entry = json_set_place(figure_json(finding), report->profile, finding->frame);
        struct json *also = json_set_array(entry, "also");
        VEC_EACH(minor, findings.joined)
            if (minor->joined_frame == finding->frame && minor->joined_kind == finding->kind)
                json_append(also, figure_json(minor));
        if (!finding->sites) json_set(entry, "function", json_text(finding->function));
        json_append(list, entry);
    }
    findings_free(&findings);
    return list;
}
