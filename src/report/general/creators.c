#include "report/general/creators.h"

#include "base/text.h"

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

void creators_print(struct report *report) {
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
    struct folding *folding =
        creators.count ? folding_new(profile, !report->keep_frames, NULL, 0) : NULL;
    size_t limit = report->limit ? report->limit : DEFAULT_PATHS;
    if (creators.count) fputc('\n', report->screen.out);
    for (size_t i = 0; i < creators.count; i++) {
        if (i < limit) print_creator(report, folding, &creators.items[i]);
        free(creators.items[i].names);
    }
    if (creators.count > limit)
        screen_put(&report->screen, STYLE_PLAIN, "  and %zu more paths that started threads\n",
                   creators.count - limit);
    folding_free(folding);
    idmap_free(&by_path);
    VEC_FREE(creators);
}
