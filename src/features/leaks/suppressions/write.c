/* write.c: a call path as the frames of a rule, for cairn and for Valgrind alike. */
#include "base/text.h"
#include "features/leaks/suppressions/frame_names.h"
#include "features/leaks/suppressions/suppressions.h"
#include "model/attribution/folding.h"
#include "symbols/demangle.h"
#include "symbols/linkage.h"

/* Valgrind's default --num-callers, which counts no inlined call. A longer rule does not match. */
enum { VALGRIND_FRAMES = 12, MAX_FRAMES = 64 };

/* What the format cannot hold becomes a wildcard. Frees `pattern`. */
static void append_frame(char **text, const char *key, char *pattern) {
    for (char *c = pattern; *c; c++)
        if ((unsigned char)*c < ' ' || *c == 0x7f || *c == '#') *c = '?';
    text_append(text, "   %s%s\n", key, pattern);
    free(pattern);
}

/* Returns how many frames that may take in Valgrind, whose versions of the other functions call
 * each other in ways that change between releases. */
static int append_allocator(char **text, uint32_t functions) {
    const uint32_t simple =
        ALLOCATOR_BIT(ALLOCATOR_MALLOC) | ALLOCATOR_BIT(ALLOCATOR_CALLOC) | ANY_NEW;
    bool is_one = !(functions & (functions - 1));
    if (is_one && functions & simple) {
        text_append(text, "   fun:%s\n", allocator_symbol(__builtin_ctz(functions)));
    } else if (!(functions & ~ANY_NEW)) {
        text_append(text, "   fun:_Zn*\n");
    } else {
        text_append(text, "   ...\n   obj:*/vgpreload_memcheck*\n");
        return 2;
    }
    return 1;
}

/* Rust's hash, and LLVM's suffix for a name that it made public, change with each build. */
static char *lasting_symbol(const char *linkage) {
    char *symbol = linkage_next(&linkage);
    const char *hash = demangle_rust_hash(symbol);
    const char *end = hash ? hash : strstr(symbol, ".llvm.");
    if (!end) return symbol;
    symbol[end - symbol] = '\0';
    return reconcat(symbol, symbol, "*", NULL);
}

/* What two patterns begin with, then a wildcard, then what they end with. Frees both. */
static char *join_patterns(char *a, char *b) {
    size_t a_length = strlen(a), b_length = strlen(b), start = 0, end = 0;
    while (a[start] && a[start] == b[start] && a[start] != '*') start++;
    while (start + end < a_length && start + end < b_length &&
           a[a_length - end - 1] == b[b_length - end - 1] && a[a_length - end - 1] != '*')
        end++;
    char *joint =
        strcmp(a, b) == 0 ? xstrdup(a) : text_format("%.*s*%s", (int)start, a, a + a_length - end);
    free(a);
    free(b);
    return joint;
}

/* Covers each copy of the function that the frame stands for, unless they have no name in common.
 */
static char *function_pattern(const struct profile *profile, const struct frame *frame) {
    char *pattern = NULL;
    FRAME_EACH_LINKAGE(linkage, profile, frame) {
        char *symbol = lasting_symbol(linkage->text);
        pattern = pattern ? join_patterns(pattern, symbol) : symbol;
    }
    if (pattern && strcspn(pattern, "*") > (text_starts(pattern, "_") ? strlen("_ZNK") : 0))
        return pattern;
    if (pattern && !strchr(pattern, '*')) return pattern;
    free(pattern);
    return xstrdup(profile->functions.items[frame->function].name);
}

/* Valgrind knows a library by the file that its links lead to, which has a longer version. */
static char *object_pattern(const struct module *module) {
    const char *ending = strstr(module->name, ".so");
    if (!*module->name) return xstrdup("*");
    if (!ending) return text_format("*/%s", module->name);
    return text_format("*/%.*s.so*", (int)(ending - module->name), module->name);
}

/* Tools differ on the frames that start a program or a thread. */
static bool is_start_up(const struct profile *profile, uint32_t path) {
    while (path_frame(profile, path)->inlined) path = path_parent(profile, path);
    const struct function *function = path_function(profile, path);
    if (!module_is_libc(&profile->modules.items[function->module])) return false;
    uint32_t caller = path_parent(profile, path);
    return is_start_up_function(function->name) ||
           (function->unnamed &&
            (!path_parent(profile, caller) ||
             !strcmp(path_function(profile, caller)->name, "__libc_start_main")));
}

/* What Valgrind cannot name is named for cairn in a comment. A "..." in its place would also cover
 * the leaks of all that the function calls. */
static void append_function(char **text, const struct profile *profile, uint32_t path) {
    const struct frame *frame = path_frame(profile, path);
    while (path_frame(profile, path)->inlined) path = path_parent(profile, path);
    bool is_hidden = frame->inlined &&
                     frame_has_note(profile, path_frame(profile, path), LINKAGE_NOTE_HIDES_INLINED);
    bool is_nameless = frame_has_note(profile, frame, LINKAGE_NOTE_NAMELESS);
    append_frame(text, is_hidden || is_nameless ? RULE_COMMENT "fun:" : "fun:",
                 function_pattern(profile, frame));
    if (is_nameless && !is_hidden) text_append(text, "   fun:*\n");
}

/* A rule that ended inside the standard library would cover other callers' leaks too. */
char *suppressions_frames_for(const struct profile *profile, uint32_t path) {
    struct allocation allocation = allocation_of(profile, path, path_new_frame(profile, path));
    char *text = NULL;
    int depth = append_allocator(&text, allocation.functions);
    bool has_own_frame = false, has_own_line = false, is_between_calls = true;
    for (path = allocation.caller; path; path = path_parent(profile, path)) {
        const struct frame *frame = path_frame(profile, path);
        const struct function *function = path_function(profile, path);
        if (path != allocation.caller &&
            (function->kind != FRAME_CODE || is_start_up(profile, path) ||
             (is_between_calls && depth >= (has_own_frame ? VALGRIND_FRAMES : MAX_FRAMES))))
            break;
        if (function->unnamed)
            append_frame(&text, "obj:", object_pattern(&profile->modules.items[function->module]));
        else
            append_function(&text, profile, path);
        is_between_calls = !frame->inlined;
        depth += is_between_calls;
        bool is_own = !frame_is_library(profile, frame);
        has_own_frame |= is_own;
        has_own_line |= is_own && frame->line;
        if (strcmp(function->name, "main") == 0) break;
    }
    if (has_own_line) text_append(&text, "   " RULE_COMMENT RULE_NAMES_INLINED "\n");
    if (depth > VALGRIND_FRAMES)
        text_append(&text, "   # Valgrind needs --num-callers=%d\n", depth);
    return text;
}
