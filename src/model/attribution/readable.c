#include "model/attribution/readable.h"

#include <ctype.h>

#include "base/alloc.h"
#include "base/text.h"
#include "model/attribution/naming.h"

enum { DEEPEST_ARGUMENTS = 8 };

static const char *const hidden_scopes[] = {
    "(anonymous namespace)::", "__cxx11::", "__1::", "__ndk1::", "__cxx1998::", "_V2::"};
static const char *const default_arguments[] = {
    "std::allocator<", "std::char_traits<",    "std::less<",        "std::hash<",
    "std::equal_to<",  "std::default_delete<", "(__gnu_cxx::_Lock", "alloc::alloc::Global"};

static bool is_name_part(char c) { return isalnum((unsigned char)c) || c == '_'; }

/* Where `part` is in the first `length` bytes of `text`, or NULL. */
static const char *find_within(const char *text, size_t length, const char *part) {
    for (size_t at = 0; at + strlen(part) <= length; at++)
        if (text_starts(text + at, part)) return text + at;
    return NULL;
}

static bool is_default(const char *argument) {
    for (size_t i = 0; i < COUNT_OF(default_arguments); i++)
        if (text_starts(argument, default_arguments[i])) return true;
    return false;
}

/* The length of what nobody writes at `at`, or 0. Libraries put their versions in inline
 * namespaces: nlohmann::json_abi_v3_11_2::, absl::lts_20230125::, fmt::v9::. */
static size_t hidden_length(const char *name, const char *at) {
    if (text_starts(at, "[abi:") && strchr(at, ']')) return strcspn(at, "]") + 1;
    if (at > name && is_name_part(at[-1])) return 0;
    for (size_t i = 0; i < COUNT_OF(hidden_scopes); i++)
        if (text_starts(at, hidden_scopes[i])) return strlen(hidden_scopes[i]);
    size_t length = 0;
    while (is_name_part(at[length])) length++;
    if (!length || at == name || at[-1] != ':' || !text_starts(at + length, "::") ||
        !isdigit((unsigned char)at[length - 1]))
        return 0;
    bool in_fmt = at - name >= 5 && text_starts(at - 5, "fmt::v");
    return in_fmt || text_starts(at, "lts_") || find_within(at, length, "_abi") ? length + 2 : 0;
}

/* Also after an operator's sign, as in operator+<char>. */
static bool opens_arguments(const char *name, const char *at) {
    const char *sign = at;
    while (*at == '<' && sign > name && strchr("+-*/%^&|~!=>", sign[-1])) sign--;
    return naming_opens_arguments(name, at) ||
           (sign < at && sign - name >= 8 && text_starts(sign - 8, "operator"));
}

/* Rust writes f::<T>, and the demangler puts a space in operator<< <T>. */
static size_t gap_before_arguments(const char *name, const char *at) {
    if (at == name) return 0;
    if (text_starts(at, "::<") && !text_starts(at, "::<impl ")) return strlen("::");
    return at[-1] == '<' && text_starts(at, " <");
}

static size_t argument_length(const char *argument) {
    size_t depth = 0;
    const char *c = argument;
    for (; *c && (depth || *c != ','); c++) {
        if (strchr("<([{", *c)) depth++;
        if (depth && strchr(">)]}", *c) && !(*c == '>' && c[-1] == '-')) depth--;
    }
    return (size_t)(c - argument);
}

static char *rewrite(const char *name, size_t width, size_t depth);

/* "" if they are wider than `width`. */
static char *rewrite_arguments(const char *list, size_t width, size_t depth) {
    char *all = xstrdup("");
    size_t kept = 0;
    while (*list && kept <= width && width && depth < DEEPEST_ARGUMENTS) {
        size_t length = argument_length(list);
        char *given = xstrndup(list, length);
        char *argument = rewrite(given, width, depth + 1);
        bool is_needed = !*all || !is_default(argument);
        text_append(&all, "%s%s", *all ? ", " : "", argument);
        if (is_needed) kept = strlen(all);
        list += length + strspn(list + length, ", ");
        free(argument);
        free(given);
    }
    all[kept <= width ? kept : 0] = '\0';
    return all;
}

/* Turns the std::basic_string that ends `text` into std::string, if the arguments allow it. */
static bool use_alias(char *text, const char *list) {
    char *name = strrchr(text, ':');
    bool is_wide = text_starts(list, "wchar_t");
    const char *rest = list + (is_wide ? strlen("wchar_t") : text_starts(list, "char") ? 4 : 0);
    if (!name || name - text < 4 || !text_starts(name - 4, "std::basic_") || rest == list ||
        (*rest && *rest != ','))
        return false;
    char *others = *rest ? rewrite_arguments(list, strlen("wchar_t"), DEEPEST_ARGUMENTS - 2) : NULL;
    bool is_plain = !others || *others;
    free(others);
    if (!is_plain) return false;
    const char *alias = name + strlen(":basic_");
    if (is_wide) *++name = 'w';
    memmove(name + 1, alias, strlen(alias) + 1);
    return true;
}

/* Only a space after each comma can make the result longer than the name. */
static char *rewrite(const char *name, size_t width, size_t depth) {
    char *text = xcalloc(2 * strlen(name) + 1, 1);
    char *end = text;
    bool balanced = true;
    for (const char *c = name; *c;) {
        size_t hidden = hidden_length(name, c);
        size_t gap = gap_before_arguments(name, c);
        bool opens = balanced && (gap || opens_arguments(name, c));
        const char *close = opens ? naming_closing_bracket(c + gap) : NULL;
        balanced &= !opens || close;
        if (!close) {
            if (!hidden) *end++ = *c;
            c += hidden ? hidden : 1;
            continue;
        }
        char *list = xstrndup(c + gap + 1, (size_t)(close - (c + gap + 1)));
        *end = '\0';
        if (use_alias(text, list)) {
            end = text + strlen(text);
        } else {
            char *arguments = rewrite_arguments(list, width, depth);
            end += sprintf(end, "%s<%s>", gap == 1 ? " " : "", arguments);
            free(arguments);
        }
        free(list);
        c = close + 1;
    }
    while (depth && end > text && end[-1] == ' ') end--;
    *end = '\0';
    return text;
}

char *readable_name(const char *name, size_t width) { return rewrite(name, width, 0); }

/* Where the list of arguments that ends the name begins, or NULL. */
static char *last_arguments(char *name) {
    for (char *c = name; *c; c++) {
        bool is_spaced = c > name + 1 && text_starts(c - 2, "< <");
        const char *close =
            is_spaced || opens_arguments(name, c) ? naming_closing_bracket(c) : NULL;
        if (close && !close[1]) return c - is_spaced;
        if (close) c += close - c;
    }
    return NULL;
}

char *readable_call(const char *name) {
    char *text = readable_name(name, READABLE_ARGUMENTS);
    char *arguments = last_arguments(text);
    if (!arguments) return text;
    *arguments = '\0';
    const char *scope = strrchr(text, ':');
    char *first = xstrndup(arguments + 1, argument_length(arguments + 1));
    /* Only make_shared and its like are given their first argument by the caller. */
    if (text_starts(scope ? scope + 1 : text, "make_")) {
        bool is_closed = strlen(first) == strlen(arguments + 1);
        text_append(&text, "<%s%s", first, is_closed ? "" : ">");
    }
    free(first);
    return text;
}

/* The last name of a path, without arguments. */
static char *last_name(const char *path, size_t length) {
    size_t end = strcspn(path, "<");
    if (end > length) end = length;
    size_t start = end;
    while (start && path[start - 1] != ':') start--;
    return xstrndup(path + start, end - start);
}

/* The type of <Type>, <Type as Trait> or <impl Trait for Type>; or the trait where the type is a
 * parameter. */
static char *implementer(const char *open, const char *close) {
    const char *as = find_within(open, (size_t)(close - open), " as ");
    const char *target = find_within(open, (size_t)(close - open), " for ");
    if (target) return last_name(target + 5, (size_t)(close - target - 5));
    char *type = last_name(open + 1, (size_t)((as ? as : close) - open - 1));
    if (!as || strlen(type) > 1) return type;
    free(type);
    return last_name(as + 4, (size_t)(close - as - 4));
}

char *readable_rust_call(const char *name) {
    static const char *const macros[][2] = {{"alloc::fmt::format", "format!"},
                                            {"alloc::vec::from_elem", "vec!"},
                                            {"std::io::stdio::_print", "print!"}};
    for (size_t i = 0; i < COUNT_OF(macros); i++)
        if (text_starts(name, macros[i][0])) return xstrdup(macros[i][1]);
    char *text = readable_name(name, 0);
    for (char *empty; (empty = strstr(text, "<>"));) memmove(empty, empty + 2, strlen(empty) - 1);
    char *method = strrchr(text, ':');
    if (!method || method < text + 2) return text;
    char *open = method[-2] == '>' ? memchr(text, '<', (size_t)(method - text)) : NULL;
    if (open && text_starts(open, "<impl ") && open + strlen("<impl ") < method - 2)
        open += strlen("<impl");
    char *owner =
        open ? implementer(open, method - 2) : last_name(text, (size_t)(method - 1 - text));
    /* A free function is known by its crate and module. */
    char *call = open || isupper((unsigned char)*owner) ? text_format("%s:%s", owner, method)
                                                        : xstrdup(text);
    free(owner);
    free(text);
    return call;
}
