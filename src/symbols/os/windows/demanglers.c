/* demanglers.c: cuts down what libstdc++'s demangler gives. That offers no tree to abbreviate, and
 * refuses symbols of over 1,024 bytes, so very long C++ names stay mangled. */
#include "symbols/demanglers.h"

#include <ctype.h>

#include "base/alloc.h"
#include "base/text.h"

/* __cxa_demangle without the buffer that grows. Returns 0 on success. */
int __gcclibcxx_demangle_callback(const char *name, demangler_output *put, void *context);

static bool print_cpp(const void *name, demangler_output *put, void *context) {
    return __gcclibcxx_demangle_callback(name, put, context) == 0;
}

/* The parameters are the last parentheses, if no more than qualifiers follow those. */
static void cut_parameters(char *name) {
    char *at = strrchr(name, ')');
    if (!at || at[1 + strspn(at + 1, " &abcdefghijklmnopqrstuvwxyz")]) return;
    for (int depth = 0; at > name; at--) {
        depth += (*at == ')') - (*at == '(');
        if (depth) continue;
        *at = '\0';
        return;
    }
}

static bool starts_operator(const char *name, const char *at) {
    size_t length = strlen("operator");
    return (at == name || at[-1] == ':' || at[-1] == ' ') && text_starts(at, "operator") &&
           !isalnum((unsigned char)at[length]) && at[length] != '_';
}

/* Only a template has one. It ends at the last space outside brackets, before any operator. */
static void cut_return_type(char *name) {
    if (!text_ends(name, ">")) return;
    const char *start = name;
    int depth = 0;
    for (const char *at = name; *at && (depth || !starts_operator(name, at)); at++) {
        depth += (strchr("<({[", *at) != NULL) - (strchr(">)}]", *at) != NULL);
        if (!depth && *at == ' ' && !text_starts(at, " const::")) start = at + 1;
    }
    memmove(name, start, strlen(start) + 1);
}

char *demangle_signature(const char *symbol) {
    return text_starts(symbol, "_Z") ? demangler_collect(print_cpp, symbol) : NULL;
}

char *demangle_cpp(const char *name, bool abbreviate) {
    char *plain = abbreviate ? NULL : demangle_signature(name);
    if (!plain) return NULL;
    cut_parameters(plain);
    if (name[2] != 'T' && name[2] != 'G') cut_return_type(plain); /* "thunk to" and the like stay */
    return plain;
}

static void unescape_rust(char *name) {
    static const char *const escapes[][2] = {
        {"$LT$", "<"},  {"$GT$", ">"},  {"$RF$", "&"},  {"$BP$", "*"},
        {"$LP$", "("},  {"$RP$", ")"},  {"$C$", ","},   {"$u20$", " "},
        {"$u27$", "'"}, {"$u2b$", "+"}, {"$u3b$", ";"}, {"$u5b$", "["},
        {"$u5d$", "]"}, {"$u7b$", "{"}, {"$u7d$", "}"}, {"..", "::"}};
    char *to = name;
    for (const char *from = name; *from;) {
        from += text_starts(from, "_$") && (to == name || to[-1] == ':');
        size_t i = 0;
        while (i < COUNT_OF(escapes) && !text_starts(from, escapes[i][0])) i++;
        const char *plain = i < COUNT_OF(escapes) ? escapes[i][1] : (char[]){*from, '\0'};
        from += i < COUNT_OF(escapes) ? strlen(escapes[i][0]) : 1;
        while (*plain) *to++ = *plain++;
    }
    *to = '\0';
}

/* Only the older names, which are C++ names that end with a hash. */
char *demangle_rust(const char *name, bool abbreviate) {
    enum { HASH_DIGITS = 16 };
    size_t tail = strlen("17h") + HASH_DIGITS + strlen("E");
    const char *hash = name + (strlen(name) > tail ? strlen(name) - tail : 0);
    if (!text_starts(hash, "17h") || strspn(hash + 3, "0123456789abcdef") != HASH_DIGITS)
        return NULL;
    char *bare = text_format("%.*sE", (int)(hash - name), name);
    char *plain = demangle_cpp(bare, abbreviate);
    free(bare);
    if (plain) unescape_rust(plain);
    return plain;
}
