/* find_wrappers.c: a wrapper allocates in few places, for many callers. Its name may say so;
 * failing that, it asks for sizes that vary, as a constructor does not. A function that fills a
 * container asks for none itself, and is where the user would make a change. */
#include "base/text.h"
#include "model/attribution/folding.h"
#include "model/attribution/naming.h"

enum { MANY_CALLERS = 4, MANY_SIZES = 3, FEW_CALLS = 4, LONGEST_CHAIN = 8 };

struct evidence {
    uint32_t sizes,
        calls; /* the size classes that it asks an allocator for, and in how many places */
    uint32_t callers[MANY_CALLERS], caller_count;
    uint32_t first_caller_frame;
    bool allocates, called_twice, is_name_read, named, candidate;
    bool is_hook; /* a library's allocator calls it, as std::allocator_traits does */
};

static bool named_like_allocator(const char *name) {
    static const char *const words[] = {"malloc",   "calloc",       "realloc",  "zalloc",
                                        "memalign", "strdup",       "strndup",  "memdup",
                                        "allocate", "operator new", "asprintf", "alloc_zeroed"};
    if (!strcasestr(name, "al") && !strstr(name, "dup") && !strstr(name, "new") &&
        !strstr(name, "asprintf"))
        return false;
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

/* The size classes that were allocated under each path. The caller frees them. */
static uint32_t *sizes_by_path(const struct profile *profile) {
    uint32_t *sizes = xcalloc(profile->paths.nodes.count, sizeof *sizes);
    VEC_EACH(group, profile->groups) {
        if (group->record.tag_kind != TAG_SIZE_CLASS) continue;
        VEC_EACH(site, group->sites) sizes[site->path] |= 1U << site->tag % SIZE_CLASSES;
    }
    return sizes;
}

static bool is_named(const struct profile *profile, struct evidence *functions, uint32_t id) {
    const struct function *function = &profile->functions.items[id];
    if (!functions[id].is_name_read)
        functions[id].named = !function->unnamed && named_like_allocator(function->name);
    functions[id].is_name_read = true;
    return functions[id].named;
}

static void gather(const struct profile *profile, const uint8_t *provenances,
                   struct evidence *functions) {
    size_t count = profile->paths.nodes.count;
    uint32_t *sizes = sizes_by_path(profile);
    uint32_t *asked = xmemdup(sizes, count * sizeof *sizes, count * sizeof *sizes);
    bool *counted = xcalloc(profile->frames.count, sizeof *counted);
    for (size_t path = count; path-- > 1;) {
        if (!sizes[path]) continue;
        const struct tree_node *node = &profile->paths.nodes.items[path];
        const struct frame *frame = &profile->frames.items[node->label];
        uint32_t caller_id = path_frame_id(profile, node->parent);
        const struct frame *caller = &profile->frames.items[caller_id];
        struct evidence *evidence = &functions[frame->function];
        evidence->allocates = true;
        evidence->sizes |= asked[path];
        sizes[node->parent] |= sizes[path];
        /* A container or a parser chooses its sizes itself. */
        if (provenances[node->label] >= provenances[caller_id])
            asked[node->parent] |= asked[path];
        else if (is_named(profile, functions, frame->function))
            asked[node->parent] |= sizes[path];
        if (!counted[node->label]) evidence->calls += frame->call_count ? frame->call_count : 1;
        counted[node->label] = true;
        /* A library that calls a function back is not among its users. */
        if (provenances[caller_id] < provenances[node->label])
            evidence->is_hook |= is_named(profile, functions, caller->function);
        else if (caller->function != frame->function)
            note_caller(evidence, caller_id, caller);
    }
    free(counted);
    free(asked);
    free(sizes);
}

static bool is_wrapper(const struct evidence *evidence, const bool *wrappers) {
    if (evidence->caller_count == MANY_CALLERS ||
        (evidence->named && (evidence->called_twice || evidence->is_hook)))
        return true;
    size_t wrapping = 0;
    for (size_t i = 0; i < evidence->caller_count; i++) wrapping += wrappers[evidence->callers[i]];
    return wrapping && 2 * wrapping >= evidence->caller_count;
}

bool *wrappers_find(const struct profile *profile, const uint8_t *provenances) {
    size_t count = profile->functions.count;
    struct evidence *functions = xcalloc(count, sizeof *functions);
    bool *wrappers = xcalloc(count, sizeof *wrappers);
    gather(profile, provenances, functions);
    for (size_t i = 0; i < count; i++) {
        struct evidence *evidence = &functions[i];
        const struct function *function = &profile->functions.items[i];
        if (!evidence->allocates || function->kind != FRAME_CODE) continue;
        evidence->candidate =
            is_named(profile, functions, i)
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
