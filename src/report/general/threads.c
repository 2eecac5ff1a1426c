/* threads.c: a metric by thread, with the paths that started them, and by process. */
#include "base/text.h"
#include "report/general/feature.h"
#include "report/outcome.h"

enum { DEFAULT_PATHS = 10, THREADS_NAMED = 3, MAX_FRAMES = 24, INDENT = 6 };

struct creator {
    uint32_t path;
    size_t threads;
    char *names;
};

/* Innermost first. NULL if `folding` leaves no frame. */
static char *chain_of(const struct profile *profile, const struct folding *folding, uint32_t path) {
    char *chain = NULL;
    for (size_t shown = 0; path && shown <= MAX_FRAMES; path = path_parent(profile, path)) {
        uint32_t frame = path_frame_id(profile, path);
        if (folding && folding->roles[frame] == ROLE_LIBRARY) continue;
        char *label = shown++ < MAX_FRAMES ? frame_label(profile, frame) : xstrdup("...");
        text_append(&chain, "%s%s", chain ? " < " : "", label);
        free(label);
    }
    return chain;
}

static void print_creator(struct report *report, const struct folding *folding,
                          struct creator *creator) {
    if (creator->threads > THREADS_NAMED)
        text_append(&creator->names, " and %zu more", creator->threads - THREADS_NAMED);
    text_append(&creator->names, " %s started by", creator->threads == 1 ? "was" : "were");
    screen_wrap(&report->screen, STYLE_PLAIN, "", 2, creator->names);
    char *chain = chain_of(report->profile, folding, creator->path);
    if (!chain) chain = chain_of(report->profile, NULL, creator->path);
    screen_wrap(&report->screen, STYLE_PLAIN, "", INDENT, chain);
    free(chain);
}

/* Each call path that started selected threads, once, under those threads. */
static void print_creators(struct report *report) {
    const struct profile *profile = report->profile;
    VEC(struct creator) creators = {0};
    struct idmap by_path = {0};
    VEC_EACH(thread, profile->threads) {
        if (!thread->creator || !report->selection->threads[thread - profile->threads.items])
            continue;
        uint32_t id = idmap_add(&by_path, thread->creator, creators.count);
        if (id >= creators.count)
            id = VEC_PUSH(creators, (struct creator){.path = thread->creator});
        struct creator *creator = &creators.items[id];
        if (creator->threads++ < THREADS_NAMED)
            text_append(&creator->names, "%s%u %s", creator->names ? ", " : "", thread->record.tid,
                        thread->name);
    }
    const struct folding *folding = creators.count ? report_folding(report, report->metric) : NULL;
    size_t limit = report->limit ? report->limit : DEFAULT_PATHS;
    if (creators.count) fputc('\n', report->screen.out);
    for (size_t i = 0; i < creators.count; i++) {
        if (i < limit) print_creator(report, folding, &creators.items[i]);
        free(creators.items[i].names);
    }
    if (creators.count > limit)
        screen_put(&report->screen, STYLE_PLAIN, "  and %zu more paths that started threads\n",
                   creators.count - limit);
    idmap_free(&by_path);
    VEC_FREE(creators);
}

static char *thread_label(struct report *report, uint32_t row, const void *context) {
    (void)context;
    const struct profile *profile = report->profile;
    const struct thread *thread = &profile->threads.items[row];
    const struct process *process = &profile->processes.items[thread->process];
    char *label = NULL;
    if (thread->record.flags & THREAD_GROUP)
        text_append(&label, "%u later threads", thread->record.members);
    else if (!thread->record.members)
        text_append(&label, "no known thread");
    else
        text_append(&label, "%u %s%s", thread->record.tid, thread->name,
                    thread->record.flags & THREAD_MAIN ? " (main)" : "");
    if (profile->processes.count > 1)
        text_append(&label, " of %s %u", process->program, process->record.pid);
    return label;
}

static char *process_label(struct report *report, uint32_t row, const void *context) {
    const struct ending *endings = context;
    const struct process *process = &report->profile->processes.items[row];
    char *ending = process_ending(process, endings[row]);
    char *label = text_format("%u (%s", process->record.pid, ending);
    if (process->record.rank >= 0)
        text_append(&label, ", rank %d on %s", process->record.rank, process->host);
    text_append(&label, ") %s", process->command);
    free(ending);
    return label;
}

static void print_by(struct report *report, enum sums_key key, struct listing listing) {
    struct sums *sums = report_sums(report, report->metric, key);
    listing.sums = sums;
    report_listing(report, &listing);
    sums_free(sums);
}

bool threads_view(struct report *report, struct error *err) {
    (void)err;
    print_by(report, BY_THREAD, (struct listing){"thread", "threads", .label = thread_label});
    print_creators(report);
    return true;
}

bool processes_view(struct report *report, struct error *err) {
    (void)err;
    struct ending *endings = endings_by_process(report->selection);
    print_by(report, BY_PROCESS,
             (struct listing){"process", "processes", .label = process_label, .context = endings,
                              .cuts_labels = true});
    free(endings);
    return true;
}
