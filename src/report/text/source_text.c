/* source_text.c: quotations from source files. */
#include "base/text.h"
#include "report/report.h"
#include "symbols/source_version.h"

/* Without a version, as in an older profile, the file must be no newer than the run. */
static enum source_state read_source(const struct profile *profile, const char *path,
                                     uint64_t version, char **text) {
    if (!version) version = profile->processes.items[0].record.start_unix_ns & ~SOURCE_CHECKSUM;
    return source_version_read(path, version, text);
}

char *source_text(const struct profile *profile, const char *path, uint64_t version) {
    char *text;
    read_source(profile, path, version, &text);
    return text;
}

char *source_line(const struct profile *profile, uint32_t frame) {
    const struct frame *place = &profile->frames.items[frame];
    char *text = place->line ? source_text(profile, place->file, place->version) : NULL;
    const char *start = text;
    for (uint32_t number = 1; start && number < place->line; number++)
        if ((start = strchr(start, '\n'))) start++;
    char *line = NULL;
    if (start && *start) {
        start += strspn(start, " \t");
        line = xstrndup(start, strcspn(start, "\r\n"));
        for (char *tab = line; (tab = strchr(tab, '\t'));) *tab = ' ';
    }
    free(text);
    return line;
}

char *source_remark(const struct profile *profile, uint32_t frame) {
    const struct frame *place = &profile->frames.items[frame];
    if (!place->line) return NULL;
    char *text;
    enum source_state state = read_source(profile, place->file, place->version, &text);
    free(text);
    if (state != SOURCE_DIFFERS && state != SOURCE_NEWER) return NULL;
    return text_format("(not quoted: %s %s)", text_basename(place->file),
                       state == SOURCE_NEWER ? "is newer than the binary"
                                             : "does not match the binary");
}
