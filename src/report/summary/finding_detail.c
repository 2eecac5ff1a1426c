/* finding_detail.c: one finding's whole stacks. */
#include "base/text.h"
#include "base/units.h"
#include "report/feature.h"

enum { SOURCE_LINES = 3 };

static void print_source(struct report *report, uint32_t frame) {
    char *line = source_line(report->profile, frame);
    char *text = line ? line : source_remark(report->profile, frame);
    if (text) screen_wrap(&report->screen, STYLE_DIM, line ? "      |" : "", 8, text);
    free(text);
}

static void print_stack(struct report *report, const struct folding *folding, uint32_t leaf) {
    const struct profile *profile = report->profile;
    const struct tree_node *nodes = profile->paths.nodes.items;
    size_t sources = 0;
    bool reached = false;
    for (uint32_t path = leaf; path; path = nodes[path].parent) {
        uint32_t frame = nodes[path].label;
        bool answers = path == folding->sites[leaf];
        int64_t repeats = 1;
        for (; nodes[nodes[path].parent].label == frame; repeats++) {
            path = nodes[path].parent;
            answers |= path == folding->sites[leaf];
        }
        reached |= answers;
        char *label = frame_label(profile, frame);
        if (profile->frames.items[frame].inlined) text_append(&label, " (inlined)");
        if (repeats > 1) text_append(&label, " (%s times)", units_exact(repeats).text);
        bool own = reached && folding->roles[frame] != ROLE_LIBRARY;
        screen_wrap(&report->screen, answers ? STYLE_BOLD : STYLE_PLAIN, answers ? "  >" : "", 4,
                    label);
        if (own && sources++ < SOURCE_LINES) print_source(report, frame);
        free(label);
    }
}

static void print_held(struct report *report, const struct finding *finding, size_t limit) {
    struct screen *screen = &report->screen;
    uint64_t rest = 0;
    for (size_t i = 0; i < finding->held.count; i++) {
        const struct held *held = &finding->held.items[i];
        if (i >= limit) {
            rest += (uint64_t)held->bytes;
            continue;
        }
        fputc('\n', screen->out);
        screen_put(screen, STYLE_BOLD, "It holds %s in %s block%s from:\n",
                   units_bytes(held->bytes).text, units_count(held->count).text,
                   units_plural(held->count));
        print_stack(report, finding->sites->folding, held->path);
    }
    if (finding->held.count <= limit) return;
    fputc('\n', screen->out);
    screen_put(screen, STYLE_BOLD, "It holds %s from other places (%zu); see --limit\n",
               units_bytes((int64_t)rest).text, finding->held.count - limit);
}

static void print_stacks(struct report *report, const struct finding *finding, size_t limit) {
    struct screen *screen = &report->screen;
    const struct sites *sites = finding->sites;
    struct finding_stacks stacks = finding_stacks(report, finding, limit);
    VEC_EACH(path, stacks.shown) {
        fputc('\n', screen->out);
        screen_put(screen, STYLE_BOLD, "%s (%s), innermost first:\n",
                   screen_cell(screen, sites->by_path, path->row, 0).text,
                   units_share(path->value, stacks.whole).text);
        print_stack(report, sites->folding, path->row);
    }
    if (stacks.other_count) {
        fputc('\n', screen->out);
        screen_put(screen, STYLE_BOLD, "%s in other stacks (%zu); see --limit\n",
                   screen_cell(screen, stacks.others, 0, 0).text, stacks.other_count);
    }
    finding_stacks_free(&stacks);
}

static void print_advice(struct report *report, const struct finding *finding) {
    char *action = finding_action(report, finding);
    screen_wrap(&report->screen, STYLE_BOLD, "fix: ", 5, action);
    free(action);
}

static void print_joined(struct report *report, const struct finding *joined) {
    char *title = text_format("also %s: %s", joined->kind->title, joined->text);
    screen_wrap(&report->screen, joined->kind->style, "", 0, title);
    print_advice(report, joined);
    free(title);
}

static uint32_t marks_of(const struct finding *finding) {
    uint32_t marks = finding->sites ? sums_marks(finding->sites->by_frame, 0) : 0;
    VEC_EACH(joined, finding->also) marks |= marks_of(joined);
    return marks;
}

static void print_detail(struct report *report, const struct finding *finding, size_t number) {
    struct screen *screen = &report->screen;
    const struct frame *frame = &report->profile->frames.items[finding->frame];
    screen->marks_shown = marks_of(finding); /* and not those of the other findings */
    char *title = text_format(
        "%zu %s: %s, from %s", number, finding->kind->title, finding->text,
        finding->sites ? report->profile->functions.items[frame->function].name : finding->place);
    if (frame->line) text_append(&title, " at %s:%u", frame->file, frame->line);
    screen_wrap(screen, finding->kind->style, "", 0, title);
    if (finding->kind->meaning) screen_wrap(screen, STYLE_PLAIN, "", 0, finding->kind->meaning);
    print_advice(report, finding);
    VEC_EACH(joined, finding->also) print_joined(report, joined);
    if (finding->next_step) screen_wrap(screen, STYLE_PLAIN, "", 0, finding->next_step);
    if (finding->details) screen_wrap(screen, STYLE_DIM, "", 0, finding->details);
    free(title);
    size_t limit = report->limit ? report->limit : FINDING_STACKS;
    if (finding->sites) {
        print_stacks(report, finding, limit);
        print_held(report, finding, limit);
    }
    screen_legend(screen);
}

bool finding_print(struct report *report, size_t number, struct error *err) {
    struct findings findings = findings_collect(report);
    size_t count = findings.list.count;
    if (number <= count) print_detail(report, &findings.list.items[number - 1], number);
    findings_free(&findings);
    if (number <= count) return true;
    char *command = report_command(report, "--all");
    error_set(err, "there is no finding %zu, as this report has %zu; %s lists them", number, count,
              command);
    free(command);
    return false;
}
