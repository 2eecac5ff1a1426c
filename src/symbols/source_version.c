#include "symbols/source_version.h"

#include <ctype.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "symbols/dwarf/cursor.h"
#include "symbols/md5.h"

enum { LARGEST_SOURCE = 32 << 20, LARGEST_READ_IN_A_RUN = 1 << 20 };

static uint64_t checksum_of(const char *text, size_t size) {
    _Alignas(uint32_t) uint8_t digest[MD5_SIZE] = {0};
    md5_buffer(text, size, digest);
    return read_fixed(&(struct cursor){digest, digest + MD5_SIZE}, 8) | SOURCE_CHECKSUM;
}

/* NULL unless the file has from 1 to `largest` bytes. Debug information may name any path, and
 * merely opening a device can have effects. */
static char *read_source(const char *path, off_t largest, size_t *size) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > largest)
        return NULL;
    *size = (size_t)status.st_size;
    FILE *file = *size ? fopen(path, "rbe") : NULL;
    if (!file) return NULL;
    char *text = xcalloc(*size + 1, 1);
    bool is_whole = fread(text, 1, *size + 1, file) == *size;
    fclose(file);
    if (is_whole) return text;
    free(text);
    return NULL;
}

uint64_t file_modified_ns(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? clock_ns(status.st_mtim) : 0;
}

/* Archives and container images keep only whole seconds. */
static bool is_newer(const char *path, uint64_t time_ns) {
    return file_modified_ns(path) > (time_ns % SECOND ? time_ns : time_ns + SECOND - 1);
}

uint64_t source_version_now(const char *path, uint64_t built_ns) {
    built_ns &= ~SOURCE_CHECKSUM;
    /* The system's headers are many, and nobody checks them out. */
    bool is_systems = text_starts(path, "/usr/include/") || text_starts(path, "/usr/lib/");
    size_t size = 0;
    char *text = built_ns && !is_systems ? read_source(path, LARGEST_READ_IN_A_RUN, &size) : NULL;
    uint64_t version = text && !is_newer(path, built_ns) ? checksum_of(text, size) : built_ns;
    free(text);
    return version;
}

uint64_t source_version_join(uint64_t left, uint64_t right) {
    if (!left || !right || left == right) return left | right;
    if ((left | right) & SOURCE_CHECKSUM) return SOURCE_CHANGED;
    return left < right ? left : right;
}

struct source_line {
    const char *start;
    size_t length;
    uint32_t positions, tokens; /* how many of those are where a token starts */
};

static bool is_in_word(char c) { return isalnum((unsigned char)c) || c == '_'; }

static bool starts_token(const struct source_line *line, uint32_t column) {
    if (column > line->length) return false;
    const char *at = line->start + column - 1;
    return !isspace((unsigned char)*at) && (column == 1 || !is_in_word(*at) || !is_in_word(at[-1]));
}

/* An added or removed line moves all that follow. A few misses prove nothing, as a file that was
 * preprocessed apart, or generated with #line, has some columns of its own. */
static bool mostly_misses_from_somewhere(const struct source_line *lines, size_t count) {
    enum { MIN_MISSES = 2 };
    for (size_t hits = 0, misses = 0; count--;) {
        if (!lines[count].positions) continue;
        *(2 * lines[count].tokens > lines[count].positions ? &hits : &misses) += 1;
        if (misses >= MIN_MISSES && misses >= hits) return true;
    }
    return false;
}

bool source_contradicts(const char *path, const struct source_position *positions, size_t count) {
    size_t size = 0;
    char *text = count ? read_source(path, LARGEST_READ_IN_A_RUN, &size) : NULL;
    if (!text) return false;
    VEC(struct source_line) lines = {0};
    for (const char *start = text; start < text + size;) {
        size_t length = strcspn(start, "\n");
        VEC_PUSH(lines, (struct source_line){.start = start, .length = length});
        start += length + 1;
    }
    bool is_too_short = false;
    for (size_t i = 0; i < count && !(is_too_short = positions[i].line - 1 >= lines.count); i++) {
        struct source_line *line = &lines.items[positions[i].line - 1];
        line->positions++;
        line->tokens += starts_token(line, positions[i].column);
    }
    bool contradicts = is_too_short || mostly_misses_from_somewhere(lines.items, lines.count);
    VEC_FREE(lines);
    free(text);
    return contradicts;
}

enum source_state source_version_read(const char *path, uint64_t version, char **text) {
    size_t size = 0;
    if (!(*text = read_source(path, LARGEST_SOURCE, &size))) return SOURCE_MISSING;
    if (strlen(*text) != size) version = SOURCE_CHANGED; /* it is not text */
    bool by_contents = version & SOURCE_CHECKSUM || version == SOURCE_CHANGED;
    if (by_contents ? checksum_of(*text, size) == version : !is_newer(path, version))
        return SOURCE_SAME;
    free(*text);
    *text = NULL;
    return by_contents ? SOURCE_DIFFERS : SOURCE_NEWER;
}
