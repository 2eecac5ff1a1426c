#include "features/leaks/suppressions/frame_patterns.h"

#include <ctype.h>
#include <fnmatch.h>

#include "base/text.h"
#include "symbols/demangle.h"

#define UNKNOWN_INLINED "UnknownInlinedFun"

/* Only the characters in `wildcards` stay special. */
static char *as_glob(const char *pattern, size_t length, const char *wildcards) {
    char *escaped = xmalloc(2 * length + 1);
    char *end = escaped;
    for (; length--; *end++ = *pattern++)
        if (strchr("*?[\\", *pattern) && !strchr(wildcards, *pattern)) *end++ = '\\';
    *end = '\0';
    return escaped;
}

/* Demanglers differ on whether nested templates end in "> >" or ">>". */
static char *close_brackets(char *text) {
    for (char *at = text; (at = strstr(at, "> >")); at++) memmove(at + 1, at + 2, strlen(at + 1));
    return text;
}

/* Any part of a name, unless ^ or $ ties it to an end. LeakSanitizer reads nothing after a $, so
 * Clang's name for a lambda, $_0, is a pattern with nothing in it, which matches no name. */
static char *sanitizer_glob(const char *pattern) {
    bool at_start = *pattern == '^';
    size_t length = strcspn(pattern += at_start, "$");
    bool at_end = pattern[length] == '$';
    if (at_end && (!length || (strspn(pattern, "*") == length && pattern[length + 1]))) return NULL;
    char *middle = as_glob(pattern, length, "*");
    return close_brackets(reconcat(middle, at_start ? "" : "*", middle, at_end ? "" : "*", NULL));
}

/* A wildcard for Rust's hash still leaves one function. Frees `symbol`. */
static char *with_any_hash(char *symbol) {
    const char *hash = strstr(symbol, "17h*");
    if (!text_starts(symbol, "_ZN") || !hash || (hash[4] && strcmp(hash + 4, "E") != 0))
        return symbol;
    char *whole = text_format("%.*s17h0123456789abcdefE", (int)(hash - symbol), symbol);
    free(symbol);
    return whole;
}

struct prepared_pattern pattern_prepare(const struct frame_pattern *pattern, bool may_be_inlined) {
    const char *text = pattern->text;
    struct prepared_pattern prepared = {
        .kind = pattern->kind, .text = text, .may_be_inlined = may_be_inlined};
    prepared.glob = pattern->kind == PATTERN_ANYWHERE ? sanitizer_glob(text)
                                                      : as_glob(text, strlen(text), "*?");
    if (pattern->kind != PATTERN_FUNCTION) return prepared;
    char *bare = with_any_hash(demangle_bare_symbol(text));
    if (strpbrk(bare, "*?")) {
        free(bare);
        return prepared;
    }
    prepared.bare = bare;
    prepared.plain = demangle(bare);
    prepared.signature = demangle_rust_hash(bare) ? NULL : demangle_signature(bare);
    if (prepared.signature) demangle_drop_abi_tags(prepared.signature);
    return prepared;
}

void pattern_free(struct prepared_pattern *pattern) {
    free(pattern->glob);
    free(pattern->bare);
    free(pattern->plain);
    free(pattern->signature);
}

static bool glob_matches(const char *glob, const char *text) {
    return glob && *text && fnmatch(glob, text, 0) == 0;
}

static bool module_matches(const char *glob, const struct profile_names *names, uint32_t module) {
    return glob_matches(glob, names->profile->modules.items[module].path) ||
           (names->real_paths[module] && glob_matches(glob, names->real_paths[module]));
}

static bool is_libc_alias(const char *name, const name_list *known) {
    name = libc_plain_name(name);
    VEC_EACH(other, *known)
        if (*name && strcmp(name, libc_plain_name(*other)) == 0) return true;
    return false;
}

static bool readable_name_matches(const char *glob, const char *name) {
    char *closed = close_brackets(xstrdup(name));
    bool matches = glob_matches(glob, closed);
    free(closed);
    return matches;
}

/* For a function whose parameters are not known, the pattern's are left out. */
static bool matches_up_to_parameters(const char *pattern, const char *name) {
    bool matches = false;
    for (const char *open = pattern; !matches && (open = strchr(open + 1, '('));) {
        if (!isalnum((unsigned char)open[-1]) && !strchr("_>)]", open[-1])) continue;
        char *start = demangle_drop_abi_tags(text_format("%.*s$", (int)(open - pattern), pattern));
        char *glob = sanitizer_glob(start);
        matches = readable_name_matches(glob, name);
        free(glob);
        free(start);
    }
    return matches;
}

static bool sanitizer_function_matches(const struct prepared_pattern *pattern,
                                       const struct frame_names *names,
                                       const struct function *function, bool in_libc) {
    VEC_EACH(name, names->readable)
        if (readable_name_matches(pattern->glob, *name)) return true;
    if (!pattern->glob || function->unnamed) return false;
    if (!names->signatures.count && matches_up_to_parameters(pattern->text, function->name))
        return true;
    const char *start = pattern->text + (*pattern->text == '^');
    if (!in_libc || *start != '_') return false;
    char *whole = xstrndup(start, strcspn(start, "$@"));
    bool matches = is_libc_alias(whole, &names->readable);
    free(whole);
    return matches;
}

/* A pattern with wildcards may go on into the parameters, which a guess lacks. */
static bool guess_matches(const struct prepared_pattern *pattern, const char *guess) {
    if (!text_starts(pattern->text, "_Z") && !strpbrk(pattern->text, "0123456789")) return false;
    char *symbol = text_format("%sv", guess);
    bool matches = text_starts(pattern->text, guess) || glob_matches(pattern->glob, symbol);
    free(symbol);
    return matches;
}

/* Without linkage names, the source's spelling of arguments and closures is not known. */
static bool unscoped_name_matches(const char *pattern, const struct frame_names *names) {
    size_t length = strcspn(pattern, "<");
    return (strlen(names->unscoped) == length && strncmp(names->unscoped, pattern, length) == 0) ||
           (text_starts(pattern, "{closure") && strstr(names->unscoped, "{closure"));
}

/* A clone, such as parse.part.0, counts as its function: the next build may name it otherwise. */
static bool valgrind_function_matches(const struct prepared_pattern *pattern,
                                      const struct frame_names *names, const struct frame *frame,
                                      const char *name, bool in_libc) {
    VEC_EACH(symbol, names->symbols)
        if (glob_matches(pattern->glob, *symbol) ||
            (pattern->bare && strcmp(pattern->bare, *symbol) == 0))
            return true;
    if ((frame->inlined ? !frame->linkage : pattern->may_be_inlined) &&
        unscoped_name_matches(pattern->text, names))
        return true;
    if (!pattern->bare) {
        VEC_EACH(guess, names->guesses)
            if (guess_matches(pattern, *guess)) return true;
        return false;
    }
    if (frame->inlined && strcmp(pattern->text, UNKNOWN_INLINED) == 0) return true;
    if (in_libc && is_libc_alias(pattern->plain, &names->symbols)) return true;
    VEC_EACH(signature, names->signatures)
        if (pattern->signature && strcmp(pattern->signature, *signature) == 0) return true;
    bool has_parameters = names->signatures.count || (frame->linkage && !frame->inlined);
    return !(pattern->signature && has_parameters) && strcmp(pattern->plain, name) == 0;
}

/* FILE or FILE:LINE. */
static bool source_matches(const char *glob, const struct frame *frame) {
    if (!frame->file) return false;
    char *place = text_format("%s:%u", text_basename(frame->file), frame->line);
    bool matches = glob_matches(glob, place) || glob_matches(glob, frame->file) ||
                   glob_matches(glob, text_basename(frame->file));
    free(place);
    return matches;
}

bool pattern_matches(const struct prepared_pattern *pattern, struct profile_names *names,
                     uint32_t id) {
    const struct profile *profile = names->profile;
    const struct frame *frame = &profile->frames.items[id];
    const struct function *function = &profile->functions.items[frame->function];
    bool in_libc = module_is_libc(&profile->modules.items[function->module]);
    switch (pattern->kind) {
    case PATTERN_ANYWHERE:
        return (frame->file && glob_matches(pattern->glob, frame->file)) ||
               module_matches(pattern->glob, names, function->module) ||
               (function->kind == FRAME_CODE && !function->module &&
                strstr(pattern->text, "<unknown module>")) ||
               sanitizer_function_matches(pattern, frame_names_of(names, id), function, in_libc);
    case PATTERN_FUNCTION:
        return valgrind_function_matches(pattern, frame_names_of(names, id), frame, function->name,
                                         in_libc);
    case PATTERN_OBJECT:
        return function->module ? module_matches(pattern->glob, names, function->module)
                                : glob_matches(pattern->glob, "???");
    case PATTERN_SOURCE: return source_matches(pattern->glob, frame);
    default: return true;
    }
}

bool pattern_shows_inlining(const struct prepared_pattern *pattern, const struct profile *profile,
                            const struct frame *frame) {
    if (pattern->kind != PATTERN_FUNCTION) return false;
    if (strcmp(pattern->text, UNKNOWN_INLINED) == 0) return true;
    if (strcmp(pattern->text, profile->functions.items[frame->function].name) == 0) return false;
    size_t length = strlen(pattern->text);
    FRAME_EACH_LINKAGE(linkage, profile, frame)
        if (strcspn(linkage->text, "\n") == length && text_starts(linkage->text, pattern->text))
            return true;
    return false;
}

/* Valgrind's own versions of these functions call each other, and its reports show that. */
static uint32_t with_callees(uint32_t functions) {
    const uint32_t aligned = ALLOCATOR_BIT(ALLOCATOR_POSIX_MEMALIGN) |
                             ALLOCATOR_BIT(ALLOCATOR_ALIGNED_ALLOC) |
                             ALLOCATOR_BIT(ALLOCATOR_VALLOC) | ALLOCATOR_BIT(ALLOCATOR_PVALLOC);
    if (functions & aligned) functions |= ALLOCATOR_BIT(ALLOCATOR_MEMALIGN);
    if (functions & ALLOCATOR_BIT(ALLOCATOR_REALLOCARRAY))
        functions |= ALLOCATOR_BIT(ALLOCATOR_REALLOC);
    if (functions & ALLOCATOR_BIT(ALLOCATOR_REALLOC)) functions |= ALLOCATOR_BIT(ALLOCATOR_MALLOC);
    return functions;
}

/* The letter after _Znw or _Zna is size_t's, which differs between systems. */
static bool names_allocator(const struct prepared_pattern *pattern,
                            enum allocator_function function) {
    const char *symbol = allocator_symbol(function), *text = pattern->text;
    if (glob_matches(pattern->glob, symbol)) return true;
    if (function < ALLOCATOR_NEW) return false;
    size_t start = strlen("_Znw");
    return glob_matches(pattern->glob,
                        function < ALLOCATOR_NEW_ARRAY ? "operator new" : "operator new[]") ||
           (strncmp(text, symbol, start) == 0 && text[start] &&
            strcmp(text + start + 1, symbol + start + 1) == 0);
}

/* The pattern must fit every form that the call may have been, or `leak:std::` would cover all of
 * new for the sake of std::nothrow_t. A rule for a word such as "alloc" is not taken to mean the
 * C library's functions, which would cover every leak. */
static bool sanitizer_matches_new(const struct prepared_pattern *pattern, uint32_t functions) {
    if (functions & ~ANY_NEW) return false;
    if (functions == ANY_NEW) functions = ALLOCATOR_BIT(ALLOCATOR_NEW);
    bool matches = true;
    for (int i = ALLOCATOR_NEW; matches && i < ALLOCATOR_COUNT; i++) {
        if (!(functions & ALLOCATOR_BIT(i))) continue;
        char *signature = demangle_signature(allocator_symbol(i));
        matches = signature && glob_matches(pattern->glob, signature);
        free(signature);
    }
    return matches;
}

bool pattern_matches_allocator(const struct prepared_pattern *pattern, uint32_t functions) {
    switch (pattern->kind) {
    case PATTERN_ANYWHERE: return sanitizer_matches_new(pattern, functions);
    case PATTERN_OBJECT:
        return strstr(pattern->text, "vgpreload") ||
               glob_matches(pattern->glob,
                            "/usr/libexec/valgrind/vgpreload_memcheck-amd64-linux.so");
    case PATTERN_SOURCE: return text_starts(pattern->text, "vg_replace_malloc.c");
    case PATTERN_FUNCTION:
        for (int i = ALLOCATOR_MALLOC; i < ALLOCATOR_COUNT; i++)
            if (with_callees(functions) & ALLOCATOR_BIT(i) && names_allocator(pattern, i))
                return true;
        return false;
    default: return false;
    }
}
