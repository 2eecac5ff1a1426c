/* find_wrappers.c: a wrapper allocates in few places, for many callers. Its name may say so;
 * failing that, it asks for sizes that vary, as a constructor does not. */
#include "base/text.h"
#include "model/attribution/folding.h"
#include "model/attribution/naming.h"

enum { MANY_CALLERS = 4, MANY_SIZES = 3, FEW_CALLS = 4, LONGEST_CHAIN = 8 };

struct evidence {
    uint32_t sizes, calls;
    uint32_t callers[MANY_CALLERS], caller_count;
    uint32_t first_caller_frame;
    bool called_twice, named, candidate;
};

static bool named_like_allocator(const char *name) {
    static const char *const words[] = {"malloc", "calloc",  "realloc", "zalloc",   "memalign",
                                        "strdup", "strndup", "memdup",  "allocate", "operator new"};
    if (!strcasestr(name, "al") && !strstr(name, "dup") && !strstr(name, "new")) return false;
    char *plain = naming_short(name);
    bool found = text_ends(plain, "alloc") || text_ends(plain, "Alloc");
    for (size_t i = 0; !found && i < COUNT_OF(words); i++) found = strcasestr(plain, words[i]);
    free(plain);
    return found;
}

static void note_caller(struct evidence *callee, uint32_t frame_id, const struct frame *frame) {
    if (!callee->first_caller_frame) callee->first_caller_frame = frame_id;
    callee->called_twice |= callee->first_caller_frame != frame_id;
    for (size_t i = 0; i < callee->caller_count; i++)
        if (callee->callers[i] == frame->function) return;
    if (callee->caller_count < MANY_CALLERS)
        callee->callers[callee->caller_count++] = frame->function;
}

static void gather(const struct profile *profile, struct evidence *functions) {
    uint32_t *sizes = xcalloc(profile->paths.nodes.count, sizeof *sizes);
    bool *counted = xcalloc(profile->frames.count, sizeof *counted);
    VEC_EACH(group, profile->groups) {
        if (group->record.tag_kind != TAG_SIZE_CLASS) continue;
        VEC_EACH(site, group->sites) sizes[site->path] |= 1U << site->tag % SIZE_CLASSES;
    }
    for (size_t path = profile->paths.nodes.count; path-- > 1;) {
        if (!sizes[path]) continue;
        const struct tree_node *node = &profile->paths.nodes.items[path];
        const struct frame *frame = &profile->frames.items[node->label];
        struct evidence *evidence = &functions[frame->function];
        sizes[node->parent] |= sizes[path];
        evidence->sizes |= sizes[path];
        if (!counted[node->label]) evidence->calls += frame->call_count ? frame->call_count : 1;
        counted[node->label] = true;
        const struct frame *caller = path_frame(profile, node->parent);
        if (caller->function != frame->function)
            note_caller(evidence, path_frame_id(profile, node->parent), caller);
    }
    free(counted);
    free(sizes);
}

static bool is_wrapper(const struct evidence *evidence, const bool *wrappers) {
    if (evidence->caller_count == MANY_CALLERS || (evidence->named && evidence->called_twice))
        return true;
    size_t wrapping = 0;
    for (size_t i = 0; i < evidence->caller_count; i++) wrapping += wrappers[evidence->callers[i]];
    return wrapping && 2 * wrapping >= evidence->caller_count;
}

bool *wrappers_find(const struct profile *profile) {
    size_t count = profile->functions.count;
    struct evidence *functions = xcalloc(count, sizeof *functions);
    bool *wrappers = xcalloc(count, sizeof *wrappers);
    gather(profile, functions);
    for (size_t i = 0; i < count; i++) {
        struct evidence *evidence = &functions[i];
        const struct function *function = &profile->functions.items[i];
        if (!evidence->sizes || function->kind != FRAME_CODE) continue;
        evidence->named = !function->unnamed && named_like_allocator(function->name);
        evidence->candidate =
            evidence->named
                ? evidence->calls <= 2 * FEW_CALLS
                : evidence->calls <= FEW_CALLS && __builtin_popcount(evidence->sizes) >= MANY_SIZES;
        wrappers[i] = evidence->named && function->name[0] == 'x'; /* xmalloc and its family */
    }
    for (size_t round = 0; round < LONGEST_CHAIN; round++)
        for (size_t i = 0; i < count; i++)
            if (functions[i].candidate && !wrappers[i])
                wrappers[i] = is_wrapper(&functions[i], wrappers);
    free(functions);
    return wrappers;
}
