/* sources.c: the text of the source files, for those who ask for it. */
#include "base/text.h"
#include "report/html/page.h"
#include "symbols/source_version.h"

enum { MAX_BYTES = 16 << 20 };

/* For each of the page's files. Binaries that were built from different versions leave it none. */
static uint64_t *find_versions(const struct page *page, const struct profile *profile) {
    uint64_t *versions = xcalloc(page->files.texts.count, sizeof *versions);
    VEC_EACH(frame, profile->frames) {
        uint32_t file = frame->file ? intern_find(&page->files, frame->file) : IDMAP_NONE;
        if (file != IDMAP_NONE)
            versions[file] = source_version_join(versions[file], frame->version);
    }
    return versions;
}

void page_add_sources(struct page *page, const struct profile *profile) {
    size_t count = page->files.texts.count;
    struct json **texts = xcalloc(count, sizeof(struct json *));
    uint64_t *versions = find_versions(page, profile);
    size_t room = MAX_BYTES;
    /* The program's own files come first, in case there is no room for the system's headers. */
    for (int system = 0; system <= 1; system++) {
        for (size_t i = 1; i < count; i++) {
            const char *path = page->files.texts.items[i];
            char *text = text_starts(path, "/usr/") == system
                             ? source_text(profile, path, versions[i])
                             : NULL;
            if (text && strlen(text) <= room) {
                room -= strlen(text);
                texts[i] = json_text(text);
            }
            free(text);
        }
    }
    struct json *sources = json_set_array(page->root, "sources");
    for (size_t i = 0; i < count; i++) json_append(sources, texts[i] ? texts[i] : json_null());
    free(texts);
    free(versions);
}
