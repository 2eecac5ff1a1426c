/* match.c: rules against call paths. */
#include "base/text.h"
#include "features/leaks/suppressions/frame_patterns.h"
#include "model/attribution/folding.h"
#include "symbols/linkage.h"

enum { NOT_ASKED, NO, YES };

struct leak_path {
    uint32_t path, new_frame;
};
typedef VEC(struct leak_path) leak_paths;

struct matcher {
    const struct profile *profile;
    struct profile_names *names;
    struct prepared_pattern *patterns;
    size_t count;
    bool names_inlined;
    uint8_t *answers;        /* for each pattern and frame */
    struct idmap allocators; /* the answers for a pattern and a set of allocation functions */
    bool *states;            /* state i: the first i patterns have been used up */
};

static bool matches(const struct matcher *matcher, size_t pattern, uint32_t path) {
    uint32_t frame = path_frame_id(matcher->profile, path);
    uint8_t *answer = &matcher->answers[pattern * matcher->profile->frames.count + frame];
    if (*answer == NOT_ASKED)
        *answer = pattern_matches(&matcher->patterns[pattern], matcher->names, frame) ? YES : NO;
    return *answer == YES;
}

static bool matches_allocator(struct matcher *matcher, size_t pattern, uint32_t functions) {
    uint64_t key = idmap_pair((uint32_t)pattern, functions);
    uint32_t answer = idmap_find(&matcher->allocators, key);
    if (answer != IDMAP_NONE) return answer;
    return idmap_add(&matcher->allocators, key,
                     pattern_matches_allocator(&matcher->patterns[pattern], functions));
}

static const struct module *module_of(const struct profile *profile, uint32_t path) {
    return &profile->modules.items[path_function(profile, path)->module];
}

/* LeakSanitizer replaces a library's operator new, with all that it calls, but not a program's. */
static bool matches_anywhere(struct matcher *matcher, uint32_t path, uint32_t new_frame) {
    const struct profile *profile = matcher->profile;
    struct allocation allocation = allocation_of(profile, path, new_frame);
    if (matches_allocator(matcher, 0, allocation.functions)) return true;
    if (new_frame && !(module_of(profile, new_frame)->flags & MODULE_EXECUTABLE))
        path = allocation.caller;
    for (; path; path = path_parent(profile, path))
        if (matches(matcher, 0, path) && !frame_is_operator_new(profile, path_frame(profile, path)))
            return true;
    return false;
}

static bool is_gap(const struct matcher *matcher, size_t pattern) {
    return matcher->patterns[pattern].kind == PATTERN_GAP;
}

static void pass_gaps(const struct matcher *matcher) {
    for (size_t i = 0; i < matcher->count; i++)
        matcher->states[i + 1] |= matcher->states[i] && is_gap(matcher, i);
}

/* Valgrind may show the allocator as two frames, such as memalign under posix_memalign. */
static void pass_allocator(struct matcher *matcher, uint32_t functions) {
    bool *states = memset(matcher->states, 0, matcher->count + 1);
    bool is_first = true;
    for (size_t i = 0; i < matcher->count; i++) {
        const char *text = matcher->patterns[i].text;
        if (is_gap(matcher, i)) {
            states[i] = true;
            continue;
        }
        if (!matches_allocator(matcher, i, functions) ||
            (!is_first && strchr(text, '*') && !strstr(text, "vgpreload")))
            break;
        states[i + 1] = true;
        is_first = false;
    }
    pass_gaps(matcher);
}

/* Whether the rule comes from a report that showed the inlined calls from `path` outwards. */
static bool saw_inlined(const struct matcher *matcher, uint32_t path) {
    const struct profile *profile = matcher->profile;
    bool saw = false;
    for (; path_frame(profile, path)->inlined; path = path_parent(profile, path))
        for (size_t i = 1; !saw && i < matcher->count; i++)
            saw = pattern_shows_inlining(&matcher->patterns[i], profile, path_frame(profile, path));
    return saw && !frame_has_note(profile, path_frame(profile, path), LINKAGE_NOTE_HIDES_INLINED);
}

/* A rule may leave out inlined calls, as the build that it was written for may have shown none. If
 * it did show them, leaving out one of the user's own means that the rule is for another leak.
 * `innermost` is the first of the calls inlined at this address. */
static bool is_optional(const struct matcher *matcher, uint32_t path, uint32_t innermost) {
    const struct profile *profile = matcher->profile;
    const struct frame *frame = path_frame(profile, path);
    const struct module *module = module_of(profile, path);
    if (path_function(profile, path)->kind != FRAME_CODE) return true;
    return frame->inlined &&
           (!frame->linkage ||
            frame->function == path_frame(profile, path_parent(profile, path))->function ||
            text_starts(module->path, "/usr/lib") || text_starts(module->path, "/lib") ||
            frame_is_library(profile, frame) ||
            !(matcher->names_inlined || saw_inlined(matcher, innermost)));
}

/* Valgrind needs the C library's debug symbols, so its rules name functions that have no name here
 * without them. Such a name is reserved, and has a known place between its neighbours. */
static bool may_be_private_to_libc(const struct matcher *matcher, size_t i, uint32_t path) {
    const char *name = matcher->patterns[i].bare;
    return name && name[0] == '_' && name[1] != 'Z' && name[1] != 'R' && i &&
           i + 1 < matcher->count && !is_gap(matcher, i - 1) && !is_gap(matcher, i + 1) &&
           path_function(matcher->profile, path)->unnamed &&
           module_is_libc(module_of(matcher->profile, path));
}

/* Nor are the calls inlined there known. So a rule may name some before the function that has them.
 */
static void pass_inlined_in_libc(const struct matcher *matcher, size_t first, uint32_t path) {
    if (!first || is_gap(matcher, first - 1) || path_frame(matcher->profile, path)->file ||
        path_function(matcher->profile, path)->unnamed ||
        !module_is_libc(module_of(matcher->profile, path)))
        return;
    for (size_t i = first; i < matcher->count && matcher->patterns[i].bare; i++) {
        const char *name = matcher->patterns[i].bare;
        if (i > first && matches(matcher, i, path)) matcher->states[i + 1] = true;
        if (text_starts(name, "_Z") || text_starts(name, "_R") || !strcmp(name, "main")) return;
    }
}

/* Valgrind may read on past the outermost frame, and gives what it finds there as obj:*. */
static bool ends_past_the_stack(const struct matcher *matcher) {
    size_t i = matcher->count;
    while (i > 1 && !matcher->states[i] &&
           (is_gap(matcher, i - 1) || (matcher->patterns[i - 1].kind == PATTERN_OBJECT &&
                                       strcmp(matcher->patterns[i - 1].text, "*") == 0)))
        i--;
    return matcher->states[i];
}

static bool matches_outwards(struct matcher *matcher, struct allocation allocation) {
    size_t count = matcher->count;
    bool *states = matcher->states;
    pass_allocator(matcher, allocation.functions);
    uint32_t innermost = allocation.caller;
    for (uint32_t path = allocation.caller; path && !states[count] && memchr(states, true, count);
         path = path_parent(matcher->profile, path)) {
        bool may_skip = is_optional(matcher, path, innermost);
        for (size_t i = count; i--;) {
            if (!states[i] || is_gap(matcher, i)) continue;
            states[i + 1] |= matches(matcher, i, path) || may_be_private_to_libc(matcher, i, path);
            pass_inlined_in_libc(matcher, i, path);
            states[i] = may_skip;
        }
        pass_gaps(matcher);
        if (path_frame(matcher->profile, path)->inlined) continue;
        innermost = path_parent(matcher->profile, path);
        if (!innermost && path_function(matcher->profile, path)->kind == FRAME_CODE)
            return ends_past_the_stack(matcher);
    }
    return states[count];
}

/* Valgrind takes operator new for the allocator, wherever it is defined, unless it is told not to
 * or the symbol is hidden. A rule then has it as a caller of malloc. */
static bool matches_from_allocator(struct matcher *matcher, uint32_t path, uint32_t new_frame) {
    if (matches_outwards(matcher, allocation_of(matcher->profile, path, new_frame))) return true;
    for (size_t i = 1; new_frame && i < matcher->count; i++)
        if (matcher->patterns[i].bare && matches(matcher, i, new_frame))
            return matches_outwards(matcher, allocation_of(matcher->profile, path, 0));
    return false;
}

static void apply(const struct suppressions *rules, uint32_t index, struct profile_names *names,
                  const leak_paths *leaks, uint32_t *found) {
    const struct suppression *rule = &rules->items[index];
    const struct profile *profile = names->profile;
    size_t count = rule->frames.count;
    struct matcher matcher = {.profile = profile,
                              .names = names,
                              .patterns = xcalloc(count, sizeof *matcher.patterns),
                              .count = count,
                              .names_inlined = rule->names_inlined,
                              .answers = xcalloc(count, profile->frames.count),
                              .states = xcalloc(count + 1, sizeof(bool))};
    for (size_t i = 0; i < count; i++)
        matcher.patterns[i] = pattern_prepare(&rule->frames.items[i], rule->names_inlined);
    bool is_anywhere = rule->frames.items[0].kind == PATTERN_ANYWHERE;
    VEC_EACH(leak, *leaks)
        if (found[leak->path] == NOT_SUPPRESSED &&
            (is_anywhere ? matches_anywhere : matches_from_allocator)(&matcher, leak->path,
                                                                      leak->new_frame))
            found[leak->path] = index;
    for (size_t i = 0; i < count; i++) pattern_free(&matcher.patterns[i]);
    idmap_free(&matcher.allocators);
    free(matcher.patterns);
    free(matcher.answers);
    free(matcher.states);
}

uint32_t *suppressions_match(const struct suppressions *rules, const struct profile *profile,
                             const bool *wanted, enum leak_kind kind) {
    size_t count = profile->paths.nodes.count;
    uint32_t *found = xcalloc(count, sizeof *found);
    for (size_t path = 0; path < count; path++) found[path] = NOT_SUPPRESSED;
    if (!rules->count || !memchr(wanted, true, count)) return found;
    struct profile_names names;
    profile_names_init(&names, profile);
    leak_paths leaks = {0};
    for (uint32_t path = 1; path < count; path++)
        if (wanted[path]) VEC_PUSH(leaks, (struct leak_path){path, path_new_frame(profile, path)});
    for (uint32_t i = 0; i < rules->count; i++)
        if (rules->items[i].kinds & kind) apply(rules, i, &names, &leaks, found);
    VEC_FREE(leaks);
    profile_names_free(&names);
    return found;
}
