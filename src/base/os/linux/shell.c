#include "base/alloc.h"
#include "base/text.h"

char *text_quoted(const char *word) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%";
    if (*word && !word[strspn(word, plain)]) return xstrdup(word);
    char *result = xmalloc(4 * strlen(word) + 3);
    char *end = result;
    *end++ = '\'';
    for (; *word; word++) {
        if (*word == '\'') end = stpcpy(end, "'\\'");
        *end++ = *word;
    }
    memcpy(end, "'", 2);
    return result;
}

char *text_continued(const char *command, size_t indent, size_t width) {
    char *lines = xstrdup("");
    size_t used = indent;
    bool is_quoted = false;
    while (used + text_width(command) > width && used + strlen(" \\") < width) {
        size_t fits = text_prefix(command, width - used - strlen(" \\"));
        size_t space = 0;
        size_t end = 0;
        for (; end < fits; end++) {
            if (!is_quoted && command[end] == '\\') {
                if (end + 1 == fits) break;
                end++;
            } else if (command[end] == '\'') {
                is_quoted = !is_quoted;
            }
            if (!is_quoted && command[end + 1] == ' ') space = end + 1;
        }
        if (!end) break;
        if (space) {
            text_append(&lines, "%.*s \\\n%*s", (int)space, command, (int)indent, "");
            command += space + 1;
            is_quoted = false;
            used = indent;
        } else { /* within a word, which an indent would split */
            const char *quote = is_quoted ? "'" : "";
            text_append(&lines, "%.*s%s\\\n%s", (int)end, command, quote, quote);
            command += end;
            used = strlen(quote);
        }
    }
    text_append(&lines, "%s", command);
    return lines;
}
