#include "report/text/chain.h"

#include "base/intern.h"
#include "base/text.h"
#include "model/attribution/readable.h"

static const char link_mark[] = " < ";
enum { LINK_MARK = sizeof link_mark - 1, LONGEST_PLACE = 1000 };

void chain_add_call(char **chain, char *call) {
    if (call) text_append(chain, " [%s]", call);
    free(call);
}

static size_t link_length(const char *link) {
    const char *next = strstr(link, link_mark);
    return next ? (size_t)(next - link) : strlen(link);
}

/* The " [" of the library call that ends a first link, or NULL. */
static char *call_in(char *link) {
    size_t depth = 0;
    for (char *c = link + strlen(link); c-- > link + 1;) {
        depth += (size_t)(*c == ']') - (size_t)(*c == '[');
        if (!depth) return *c == '[' && c[-1] == ' ' ? c - 1 : NULL;
    }
    return NULL;
}

/* The call loses its template arguments, then its scopes one by one, and at last all of itself. */
static void shorten_call(char **link, size_t width) {
    char *call = call_in(*link);
    if (!call || text_width(*link) <= width) return;
    char *brief = readable_name(call + strlen(" ["), 0);
    *call = '\0';
    const char *rest = brief;
    while (rest && text_width(*link) + strlen(" [") + text_width(rest) > width) {
        rest = strstr(rest, "::");
        if (rest) rest += strlen("::");
    }
    if (rest) text_append(link, " [%s", rest);
    free(brief);
}

char *chain_shorten(const char *chain, size_t width) {
    char *safe = text_safe(chain);
    size_t fits = text_prefix(safe, width);
    size_t end = link_length(safe);
    while (safe[end] && end + LINK_MARK + link_length(safe + end + LINK_MARK) <= fits)
        end += LINK_MARK + link_length(safe + end + LINK_MARK);
    safe[end] = '\0';
    shorten_call(&safe, width);
    char *bounded = text_fit(safe, width > LONGEST_PLACE ? width : LONGEST_PLACE);
    free(safe);
    return bounded;
}

/* Where the first link begins in which `chain` differs from `other`. */
static size_t first_difference(const char *chain, const char *other) {
    size_t at = 0;
    for (size_t length; chain[at + (length = link_length(chain + at))] &&
                        strncmp(chain + at, other + at, length + LINK_MARK) == 0;)
        at += length + LINK_MARK;
    size_t length = link_length(chain + at);
    bool other_ends = chain[at + length] && strlen(other + at) == length &&
                      strncmp(chain + at, other + at, length) == 0;
    return other_ends ? at + length + LINK_MARK : at;
}

/* The chain's first link, and each link at which it parts from one that was shortened alike. */
static char *with_differences(char *const *chains, const uint32_t *ids, size_t count, size_t row,
                              size_t width) {
    const char *chain = chains[row];
    bool *parts = xcalloc(strlen(chain) + 1, sizeof *parts);
    for (size_t other = 0; other < count; other++)
        if (ids[other] == ids[row] && strcmp(chains[other], chain) != 0)
            parts[first_difference(chain, chains[other])] = true;
    char *callers = xstrdup("");
    bool skipped = false;
    for (size_t at = link_length(chain); chain[at]; at += link_length(chain + at)) {
        at += LINK_MARK;
        if (parts[at])
            text_append(&callers, "%s < %.*s", skipped ? " < ..." : "",
                        (int)link_length(chain + at), chain + at);
        skipped = !parts[at];
    }
    char *text = xstrndup(chain, link_length(chain));
    if (!parts[0])
        shorten_call(&text, width > text_width(callers) ? width - text_width(callers) : 0);
    text_append(&text, "%s", callers);
    free(callers);
    free(parts);
    return text;
}

void chains_shorten(char **chains, size_t count, size_t width) {
    struct interned shortened = {0};
    uint32_t *ids = xcalloc(count, sizeof *ids);
    size_t *firsts = xcalloc(count, sizeof *firsts); /* these two are for each shortened text */
    bool *is_ambiguous = xcalloc(count, sizeof *is_ambiguous);
    for (size_t row = 0; row < count; row++) {
        char *safe = text_safe(chains[row]);
        char *text = chain_shorten(safe, width);
        size_t known = shortened.texts.count;
        free(chains[row]);
        chains[row] = safe;
        ids[row] = intern(&shortened, text);
        if (ids[row] == known) firsts[known] = row;
        is_ambiguous[ids[row]] |= strcmp(chains[firsts[ids[row]]], safe) != 0;
        free(text);
    }
    char **results = (char **)xcalloc(count, sizeof *results);
    for (size_t row = 0; row < count; row++)
        results[row] = is_ambiguous[ids[row]] ? with_differences(chains, ids, count, row, width)
                                              : xstrdup(shortened.texts.items[ids[row]]);
    for (size_t row = 0; row < count; row++) {
        free(chains[row]);
        chains[row] = results[row];
    }
    free((void *)results);
    free(is_ambiguous);
    free(firsts);
    free(ids);
    interned_free(&shortened);
}

char *chain_fit(const char *chain, size_t width) {
    char *text = chain_shorten(chain, width);
    for (char *scope; text_width(text) > width && (scope = strstr(text, "::"));)
        memmove(text, scope + strlen("::"), strlen(scope + strlen("::")) + 1);
    char *fitted = text_fit(text, width);
    free(text);
    return fitted;
}
