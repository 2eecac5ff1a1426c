#include "model/attribution/naming.h"

#include <ctype.h>
#include <fnmatch.h>

#include "base/alloc.h"
#include "base/text.h"

const char *naming_closing_bracket(const char *open) {
    size_t depth = 0;
    for (const char *c = open; *c; c++) {
        if (*c == '<') depth++;
        if (*c == '>' && c[-1] != '-' && --depth == 0) return c;
    }
    return NULL;
}

/* A '<' that follows no name opens a synthetic frame, or Rust's <Type as Trait>. */
bool naming_opens_arguments(const char *name, const char *at) {
    if (*at != '<' || at == name || (at - name >= 8 && text_starts(at - 8, "operator")))
        return false;
    return isalnum((unsigned char)at[-1]) || strchr("_])", at[-1]);
}

/* `brackets` is what stands for a list of template arguments. */
static char *without_arguments(const char *name, const char *brackets) {
    char *result = xmalloc(strlen(name) + 1);
    char *end = result;
    bool balanced = true;
    for (const char *c = name; *c;) {
        if (text_starts(c, "[abi:") && strchr(c, ']')) {
            c = strchr(c, ']') + 1;
            continue;
        }
        if (balanced && naming_opens_arguments(name, c)) {
            const char *close = naming_closing_bracket(c);
            balanced = close != NULL;
            if (close) {
                end = stpcpy(end, brackets);
                c = close + 1;
                continue;
            }
        }
        *end++ = *c++;
    }
    *end = '\0';
    return result;
}

char *naming_short(const char *name) {
    static const char anonymous[] = "(anonymous namespace)::";
    char *result = without_arguments(name, "<>");
    for (char *scope; (scope = strstr(result, anonymous));)
        memmove(scope, scope + strlen(anonymous), strlen(scope + strlen(anonymous)) + 1);
    return result;
}

static bool matches_in_any_scope(const char *pattern, const char *name) {
    for (;; name += 2) {
        if (strcmp(pattern, name) == 0 || fnmatch(pattern, name, 0) == 0) return true;
        name = strstr(name, "::");
        if (!name) return false;
    }
}

bool naming_matches(const char *pattern, const char *name) {
    if (strcmp(pattern, name) == 0) return true;
    char *plain = without_arguments(name, strstr(pattern, "<>") ? "<>" : "");
    bool found = matches_in_any_scope(pattern, plain) ||
                 (strchr(pattern, '<') && fnmatch(pattern, name, 0) == 0);
    free(plain);
    return found;
}

static bool is_nameless(const char *part) {
    return (*part && strchr("{'$", *part)) || text_starts(part, "operator()");
}

const char *naming_unqualified(const char *name) {
    const char *start = name;
    size_t depth = 0;
    for (const char *c = name; *c; c++) {
        if (strchr("<([{", *c)) depth++;
        if (strchr(">)]}", *c) && depth && c[-1] != '-') depth--;
        if (depth || !text_starts(c, "::") || !c[2] || is_nameless(c + 2)) continue;
        start = c + 2;
        /* Its symbol may be a bracket, or a type with scopes of its own. */
        if (text_starts(start, "operator") && !isalnum((unsigned char)start[strlen("operator")]) &&
            start[strlen("operator")] != '_')
            break;
    }
    return start;
}
