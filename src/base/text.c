#include "base/text.h"

#include <ctype.h>

#include "base/alloc.h"
#include "base/os.h"

struct range {
    uint32_t first, last;
};

static const struct range steering[] = {{0, 0x1f},        {0x7f, 0x9f},     {0x61c, 0x61c},
                                        {0x200e, 0x200f}, {0x2028, 0x202e}, {0x2066, 0x2069}};
/* wcwidth would need the locale set, so the main blocks are listed here. */
static const struct range combining[] = {{0x300, 0x36f}, {0x200b, 0x200d}, {0xfe00, 0xfe0f}};
static const struct range wide[] = {{0x1100, 0x115f},   {0x2e80, 0xa4cf},  {0xac00, 0xd7a3},
                                    {0xf900, 0xfaff},   {0xff00, 0xff60},  {0xffe0, 0xffe6},
                                    {0x1f300, 0x1faff}, {0x20000, 0x3fffd}};

static bool within(uint32_t character, const struct range *ranges, size_t count) {
    for (size_t i = 0; i < count && character >= ranges[i].first; i++)
        if (character <= ranges[i].last) return true;
    return false;
}

size_t text_decode(const char *text, uint32_t *character) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    *character = bytes[0];
    if (bytes[0] < 0x80) return 1;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8) return 0;
    size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    uint32_t value = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80) return 0;
        value = value << 6 | (bytes[i] & 0x3f);
    }
    if (value < smallest[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
        return 0;
    *character = value;
    return length;
}

char *text_vformat(const char *format, va_list arguments) {
    char *text;
    if (vasprintf(&text, format, arguments) < 0) xmalloc_failed(strlen(format));
    return text;
}

char *text_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = text_vformat(format, arguments);
    va_end(arguments);
    return text;
}

char *text_safe(const char *text) {
    char *result = xmalloc(4 * strlen(text) + 1);
    char *end = result;
    while (*text) {
        uint32_t character;
        size_t length = text_decode(text, &character);
        if (!length || within(character, steering, COUNT_OF(steering))) {
            end += snprintf(end, 5, "\\x%02x", (unsigned char)*text++);
            continue;
        }
        while (length--) *end++ = *text++;
    }
    *end = '\0';
    return xrealloc(result, (size_t)(end - result) + 1);
}

void text_put_safe(FILE *out, const char *text) {
    char *safe = text_safe(text);
    fputs(safe, out);
    free(safe);
}

/* Steps over one character, and returns its width. */
static size_t advance(const char **text) {
    uint32_t character;
    size_t length = text_decode(*text, &character);
    *text += length ? length : 1;
    if (within(character, combining, COUNT_OF(combining))) return 0;
    return within(character, wide, COUNT_OF(wide)) ? 2 : 1;
}

size_t text_width(const char *text) {
    size_t width = 0;
    while (*text) width += advance(&text);
    return width;
}

size_t text_prefix(const char *text, size_t width) {
    const char *end = text;
    for (size_t used = 0; *end;) {
        const char *next = end;
        used += advance(&next);
        if (used > width) break;
        end = next;
    }
    return (size_t)(end - text);
}

char *text_fit(const char *text, size_t width) {
    char *safe = text_safe(text);
    size_t whole = text_width(safe);
    if (whole <= width) return safe;
    size_t dots = width < 3 ? width : 3;
    size_t head = (width - dots) / 2;
    const char *tail = safe;
    while (whole > width - dots - head) whole -= advance(&tail);
    char *result =
        text_format("%.*s%.*s%s", (int)text_prefix(safe, head), safe, (int)dots, "...", tail);
    free(safe);
    return result;
}

bool text_is_windows_path(const char *path) {
    return text_starts(path, "\\\\") || (isalpha((unsigned char)path[0]) && path[1] == ':' &&
                                         (path[2] == '\\' || path[2] == '/'));
}

const char *text_basename(const char *path) {
    const char *separators = text_is_windows_path(path) ? "/\\" : os_path_separators;
    const char *name = path;
    for (const char *mark; (mark = strpbrk(name, separators));) name = mark + 1;
    return name;
}

bool text_equal(const char *left, const char *right) {
    return left && right ? strcmp(left, right) == 0 : left == right;
}

bool text_starts(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_starts_any(const char *text, const char *const *prefixes) {
    while (*prefixes && !text_starts(text, *prefixes)) prefixes++;
    return *prefixes != NULL;
}

bool text_ends(const char *text, const char *suffix) {
    size_t length = strlen(text);
    return length >= strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
}

void text_append(char **text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *more = text_vformat(format, arguments);
    va_end(arguments);
    *text = reconcat(*text, *text ? *text : "", more, NULL);
    free(more);
}

void text_complain(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *line = text_vformat(format, arguments);
    va_end(arguments);
    char *safe = text_safe(line);
    fprintf(stderr, "cairn: %s\n", safe);
    fflush(stderr);
    free(safe);
    free(line);
}
