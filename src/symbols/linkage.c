#include "symbols/linkage.h"

#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/strings.h"

/* A linker can fold a thousand functions into one. */
enum { MAX_ALIASES_KEPT = 32 };

char *linkage_next(const char **rest) {
    if (!*rest) return NULL;
    size_t length = strcspn(*rest, "\n");
    char *name = xstrndup(*rest, length);
    *rest = (*rest)[length] ? *rest + length + 1 : NULL;
    return name;
}

bool linkage_is_note(const char *line) {
    return !strcmp(line, LINKAGE_NOTE_NAMELESS) || !strcmp(line, LINKAGE_NOTE_HIDES_INLINED);
}

bool linkage_has(const char *linkage, const char *line) {
    size_t length = strlen(line);
    for (const char *at = linkage; (at = strstr(at, line)); at++)
        if ((at == linkage || at[-1] == '\n') && (!at[length] || at[length] == '\n')) return true;
    return false;
}

static void add_line(char **linkage, const char *name) {
    if (!*linkage || (*name && !linkage_has(*linkage, name)))
        text_append(linkage, "%s%s", *linkage ? "\n" : "", name);
}

/* PMPI's before MPI's; else the shortest, then one with a version, then by the alphabet. */
static bool valgrind_prefers(const char *name, const char *other) {
    if (text_starts(name, "PMPI_") && strcmp(name + 1, other) == 0) return true;
    if (text_starts(other, "PMPI_") && strcmp(other + 1, name) == 0) return false;
    size_t length = strcspn(name, "@"), other_length = strcspn(other, "@");
    if (length != other_length) return length < other_length;
    return name[length] != other[length] ? name[length] == '@' : strcmp(name, other) < 0;
}

const char *linkage_of_symbols(const struct query *query, struct interned *strings) {
    if (!query->aliases.count) return strings_keep(strings, query->symbol);
    const char *shown = query->symbol;
    VEC_EACH(alias, query->aliases)
        if (valgrind_prefers(alias->symbol, shown)) shown = alias->symbol;
    char *linkage = xstrdup(shown);
    for (size_t i = 0; i < query->aliases.count && i < MAX_ALIASES_KEPT; i++)
        add_line(&linkage, query->aliases.items[i].symbol);
    return strings_take(strings, linkage);
}

const char *linkage_add(const char *linkage, const char *name, struct interned *strings) {
    if (!name || !*name || (linkage && linkage_has(linkage, name))) return linkage;
    return strings_take(strings, linkage ? text_format("%s\n%s", linkage, name) : xstrdup(name));
}

const char *linkage_of_twin(const char *linkage, const char *function, struct interned *strings) {
    char *own = NULL;
    for (char *name; (name = linkage_next(&linkage)); free(name)) {
        char *plain = demangle(name);
        if (!own || linkage_is_note(name) || strcmp(plain, function) == 0) add_line(&own, name);
        free(plain);
    }
    return strings_take(strings, own);
}
