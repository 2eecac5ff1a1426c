#include "report/findings.h"

#include <limits.h>
#include <math.h>

#include "base/text.h"
#include "base/units.h"
#include "model/attribution/library_call.h"
#include "report/feature.h"

enum { HELD_LINES = 3 };

static const struct held *held_at(const struct finding *finding, uint32_t frame) {
    VEC_EACH(held, finding->held)
        if (held->frame == frame) return held;
    return NULL;
}

static double weighted(const struct finding *finding, double stake) {
    return finding->kind->weight > 0 ? finding->kind->weight * stake : stake;
}

static double present_rank(const struct finding *finding) {
    return weighted(finding, finding->stake);
}

/* Joining hides no stake: a finding ranks as high as any that it took in. */
static double overall_rank(const struct finding *finding) {
    double rank = weighted(finding, fmax(finding->stake, finding->outlook));
    VEC_EACH(joined, finding->also) rank = fmax(rank, overall_rank(joined));
    return rank;
}

/* Highest first. Equal ones keep their order, which qsort does not promise. */
static void order_by(struct findings *findings, double (*rank)(const struct finding *)) {
    struct finding *items = findings->list.items;
    for (size_t i = 1; i < findings->list.count; i++) {
        struct finding moved = items[i];
        size_t at = i;
        for (; at && rank(&items[at - 1]) < rank(&moved); at--) items[at] = items[at - 1];
        items[at] = moved;
    }
}

/* A slow leak beside a cache is known only by its callers, which joining would hide. */
static bool grows_elsewhere(const struct report *report, const struct finding *minor,
                            const struct finding *other) {
    return minor->outlook > 0 && other->sites &&
           minor->sites->folding->sites[finding_main_path(report, minor)] !=
               other->sites->folding->sites[finding_main_path(report, other)];
}

/* The finding that this one gives way to, or NULL: an earlier one of its own place, or else the one
 * that holds most of its blocks. */
static struct finding *join_target(const struct report *report, const struct findings *findings,
                                   const struct finding *minor) {
    const struct finding_kind *kind = minor->kind;
    if (!kind->joined_as || !minor->sites) return NULL;
    VEC_EACH(other, findings->list)
        if (other < minor && other->frame == minor->frame &&
            other->kind->subject == kind->subject && !grows_elsewhere(report, minor, other))
            return other;
    /* One with a saving is about a change at its own line, which the owner's fix does not make. */
    if (kind->subject != SUBJECT_MEMORY || minor->saving.amount ||
        sums_metric(minor->sites->by_frame, 0)->unit != UNIT_BYTES)
        return NULL;
    VEC_EACH(other, findings->list) {
        const struct held *held = held_at(other, minor->frame);
        if (held && held->bytes >= minor->value / 2) return other;
    }
    return NULL;
}

static bool differs(int64_t figure, int64_t other) {
    return fabs((double)figure - (double)other) > (double)other / 200;
}

static void add_joined(struct report *report, struct finding *target, const struct finding *minor) {
    const char *words = minor->kind->joined_as;
    const struct held *held = minor->frame == target->frame ? NULL : held_at(target, minor->frame);
    const char *comma = strstr(minor->text, ", ");
    if (!*words)
        text_append(&target->text, "; %.*s", comma ? (int)(comma - minor->text) : INT_MAX,
                    minor->text);
    else if (differs(minor->value, held ? held->bytes : target->value))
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
    free(finding->advice);
    free(finding->next_step);
    free(finding->details);
    VEC_FREE(finding->held);
    VEC_EACH(joined, finding->also) finding_free(joined);
    VEC_FREE(finding->also);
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
        struct finding *target = join_target(report, findings, minor);
        if (!target) {
            i++;
            continue;
        }
        add_joined(report, target, minor);
        VEC_PUSH(target->also, *minor);
        take_out(findings, i);
    }
}

static void complete(struct report *report, struct finding *finding) {
    const struct metric *metric = finding->sites ? sums_metric(finding->sites->by_frame, 0) : NULL;
    if (metric && !finding->line_metric) finding->line_metric = metric->name;
    if (metric && !finding->metric) {
        finding->metric = metric->name;
        finding->value = sums_value(finding->sites->by_frame, finding->frame, 0);
    }
    if (finding->stake <= 0)
        finding->stake = stake_of(metric ? metric->unit : UNIT_BYTES, finding->value);
    if (finding->kind->advise) finding->kind->advise(report, finding);
    if (!finding->advice) finding->advice = xstrdup(finding->kind->advice);
}

/* Advice on how to allocate needs a line that the user can change. Some paths have none, such as
 * those of a global variable's destructor. */
static void drop_unchangeable(struct findings *findings) {
    for (size_t i = findings->list.count; i--;) {
        const struct finding *finding = &findings->list.items[i];
        if (finding->kind->subject == SUBJECT_ALLOCATIONS && finding->sites &&
            finding->sites->folding->roles[finding->frame] == ROLE_LIBRARY)
            findings_remove(findings, i);
    }
}

struct findings findings_collect(struct report *report) {
    struct findings findings = {0};
    FEATURES_EACH(kind, findings) kind->run(report, &findings, kind);
    drop_unchangeable(&findings);
    VEC_EACH(finding, findings.list) complete(report, finding);
    for (size_t i = 0; features[i]; i++)
        if (features[i]->filter_findings) features[i]->filter_findings(report, &findings);
    order_by(&findings, present_rank);
    join_repeats(report, &findings);
    order_by(&findings, overall_rank);
    return findings;
}

void findings_free(struct findings *findings) {
    VEC_EACH(finding, findings->list) finding_free(finding);
    VEC_EACH(sites, findings->owned) sites_free(*sites);
    VEC_FREE(findings->list);
    VEC_FREE(findings->owned);
}

uint32_t finding_main_path(const struct report *report, const struct finding *finding) {
    if (!finding->sites) return 0;
    struct ranking paths = sites_paths(report, finding->sites, finding->frame);
    ranking_sort(&paths);
    uint32_t path = paths.count ? paths.items[0].row : 0;
    VEC_FREE(paths);
    return path;
}

enum language finding_language(const struct report *report, const struct finding *finding) {
    uint32_t path = finding_main_path(report, finding);
    return path ? path_language(report->profile, path, finding->sites->folding->sites[path])
                : LANGUAGE_OTHER;
}

struct finding_stacks finding_stacks(const struct report *report, const struct finding *finding,
                                     size_t limit) {
    const struct sites *sites = finding->sites;
    struct finding_stacks stacks = {.shown = sites_paths(report, sites, finding->frame),
                                    .whole = sums_value(sites->by_frame, finding->frame, 0),
                                    .others = sums_like(sites->by_path, 1)};
    ranking_sort(&stacks.shown);
    for (; stacks.shown.count > limit; stacks.other_count++)
        sums_add(stacks.others, 0, sites->by_path, stacks.shown.items[--stacks.shown.count].row);
    return stacks;
}

void finding_stacks_free(struct finding_stacks *stacks) {
    VEC_FREE(stacks->shown);
    sums_free(stacks->others);
}

char *finding_action(struct report *report, const struct finding *finding) {
    char *action = xstrdup(finding->advice);
    char *saving = saving_text(&report->screen, &finding->saving);
    if (saving) text_append(&action, ": %s", saving);
    free(saving);
    return action;
}

bool finding_is_prominent(const struct finding *finding, const struct finding *joined) {
    return joined->saving.amount > 0 || (joined->stake > 2 * finding->stake &&
                                         present_rank(joined) >= present_rank(finding) / 2);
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

static struct json *figure_json(const struct finding *finding) {
    return JSON_OBJECT({"kind", json_text(finding->kind->title)},
                       {"metric", json_text(finding->metric)},
                       {"value", json_integer(finding->value)});
}

static struct json *call_json(const struct report *report, const struct finding *finding) {
    if (!finding->sites) return json_null();
    struct ranking paths = sites_paths(report, finding->sites, finding->frame);
    char *call = library_call_of_paths(report->profile, finding->sites->folding, &paths, false);
    VEC_FREE(paths);
    return json_take_text(call);
}

static struct json *set_advice(struct json *entry, const struct finding *finding) {
    json_set(entry, "advice", json_text(finding->advice));
    json_set(entry, "saving", saving_json(&finding->saving));
    return entry;
}

struct json *findings_json(struct report *report) {
    struct findings findings = findings_collect(report);
    struct json *list = json_array();
    VEC_EACH(finding, findings.list) {
        struct json *entry = json_set_place(figure_json(finding), report->profile, finding->frame);
        if (!finding->sites) json_set(entry, "function", json_text(finding->function));
        json_set(entry, "call", call_json(report, finding));
        struct json *also = json_set_array(set_advice(entry, finding), "also");
        VEC_EACH(joined, finding->also) json_append(also, set_advice(figure_json(joined), joined));
        json_append(list, entry);
    }
    findings_free(&findings);
    return list;
}
