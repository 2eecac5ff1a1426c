#include "base/alloc.h"
#include "base/text.h"

/* By the C runtime's rules: backslashes are doubled only where a quote follows them. */
char *text_quoted(const char *word) {
    if (*word && !strpbrk(word, " \t\r\n\v\"&|<>^();'`$")) return xstrdup(word);
    char *result = xmalloc(2 * strlen(word) + 3);
    char *end = result;
    *end++ = '"';
    for (; *word; word++) {
        char next = word[strspn(word, "\\")];
        if (next == '"' || !next) *end++ = '\\';
        *end++ = *word;
    }
    memcpy(end, "\"", 2);
    return result;
}

char *text_continued(const char *command, size_t indent, size_t width) {
    (void)indent;
    (void)width;
    return xstrdup(command);
}
