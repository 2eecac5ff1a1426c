#include "symbols/demangle.h"

#include <ctype.h>
#include <setjmp.h>

#include "base/alloc.h"
#include "base/text.h"
#include "format/hash.h"
#include "symbols/demanglers.h"

/* What is shown of a name that is too long even without its template arguments. */
enum { HEAD_LENGTH = 200 };

struct name_buffer {
    char *text;
    size_t length;
    jmp_buf overflow;
};

static void append(const char *text, size_t length, void *context) {
    struct name_buffer *name_buffer = context;
    if (length > MAX_NAME_LENGTH - name_buffer->length) longjmp(name_buffer->overflow, 1);
    memcpy(name_buffer->text + name_buffer->length, text, length);
    name_buffer->length += length;
}

char *demangler_collect(streaming_demangler *demangler, const void *input) {
    char text[MAX_NAME_LENGTH];
    struct name_buffer name_buffer;
    name_buffer.text = text;
    name_buffer.length = 0;
    if (setjmp(name_buffer.overflow)) return NULL;
    return demangler(input, append, &name_buffer)
               ? xmemdup(text, name_buffer.length, name_buffer.length + 1)
               : NULL;
}

/* Only known suffixes are cut, since Go and old Rust names have dots of their own. */
static bool is_copy_suffix(const char *suffix) {
    static const char *const words[] = {
        "cold",   "part",    "isra",  "constprop", "lto_priv", "llvm",       "localalias",
        "__uniq", "_omp_fn", "clone", "__part",    "resume",   "specialized"};
    size_t length = strcspn(suffix, ".");
    if (length && strspn(suffix, "0123456789") == length && !suffix[length]) return true;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strlen(words[i]) == length && memcmp(suffix, words[i], length) == 0) return true;
    return false;
}

char *demangle_bare_symbol(const char *symbol) {
    char *name = xstrdup(symbol);
    if (!*name) return name;
    name[1 + strcspn(name + 1, "@")] = '\0';
    for (char *dot = name; (dot = strchr(dot + 1, '.'));) {
        if (dot[-1] == '.' || !is_copy_suffix(dot + 1)) continue;
        *dot = '\0';
        break;
    }
    return name;
}

char *demangle_drop_abi_tags(char *name) {
    for (char *tag = name, *end; (tag = strstr(tag, "[abi:")) && (end = strchr(tag, ']'));)
        memmove(tag, end + 1, strlen(end));
    return name;
}

const char *demangle_rust_hash(const char *symbol) {
    enum { DIGITS = 16 };
    for (const char *at = symbol; text_starts(symbol, "_ZN") && (at = strstr(at, "17h"));) {
        at += strlen("17h");
        if (strspn(at, "0123456789abcdef") == DIGITS && at[DIGITS] == 'E') return at;
    }
    return NULL;
}

/* gfortran writes __module_MOD_procedure, with both names in lower case. */
static char *demangle_fortran(const char *name) {
    const char *marker = strstr(name, "_MOD_");
    if (!marker || marker < name + 3 || !text_starts(name, "__") ||
        !islower((unsigned char)name[2]))
        return NULL;
    return text_format("%.*s::%s", (int)(marker - name - 2), name + 2, marker + strlen("_MOD_"));
}

static bool opens_arguments(const char *name, const char *at) {
    size_t length = strlen("operator");
    if (*at != '<' || at == name || !(isalnum((unsigned char)at[-1]) || strchr("_ ", at[-1])))
        return false;
    return (size_t)(at - name) < length || !text_starts(at - length, "operator");
}

char *demangle_abbreviate(const char *name) {
    VEC(char) result = {0};
    size_t depth = 0;
    for (const char *at = name; *at; at++) {
        if (depth) {
            depth += (*at == '<') - (*at == '>' && at[-1] != '-');
        } else if (opens_arguments(name, at)) {
            depth = 1;
            for (const char *dots = "<...>"; *dots; dots++) VEC_PUSH(result, *dots);
        } else {
            VEC_PUSH(result, *at);
        }
    }
    VEC_PUSH(result, '\0');
    return result.items;
}

/* Keeps apart the names that an abbreviation would make equal. Frees `brief`. */
static char *with_hash(char *brief, const char *whole) {
    uint64_t hash = bytes_hash(HASH_START, whole, strlen(whole));
    unsigned mark = (uint32_t)(hash ^ hash >> 32);
    const char *dots = strlen(brief) < MAX_NAME_LENGTH / 2 ? strstr(brief, "...>") : NULL;
    char *name = dots ? text_format("%.*s...#%08x%s", (int)(dots - brief), brief, mark, dots + 3)
                      : text_format("%.*s...#%08x", HEAD_LENGTH, brief, mark);
    free(brief);
    return name;
}

char *demangle_limit(char *name) {
    if (strlen(name) <= MAX_NAME_LENGTH) return name;
    char *brief = with_hash(demangle_abbreviate(name), name);
    free(name);
    return brief;
}

/* Rust first: its older names are also valid C++ ones, which would show their hash. */
static char *demangle_templates(const char *symbol, bool abbreviate) {
    char *plain = demangle_rust(symbol, abbreviate);
    return plain ? plain : demangle_cpp(symbol, abbreviate);
}

char *demangle(const char *symbol) {
    char *name = demangle_bare_symbol(symbol);
    if (name[0] != '_') return demangle_limit(name);
    char *plain = demangle_templates(name, false);
    if (!plain && (plain = demangle_templates(name, true))) plain = with_hash(plain, name);
    if (!plain) plain = demangle_fortran(name);
    if (!plain) return demangle_limit(name);
    free(name);
    return demangle_limit(demangle_drop_abi_tags(plain));
}
