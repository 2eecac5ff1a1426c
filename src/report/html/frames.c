/* frames.c: the frames, functions and files that the page mentions. */
#include "base/text.h"
#include "model/attribution/naming.h"
#include "report/html/page.h"

enum { CHAIN_FRAMES = 4, FRAMES_PASSED = 64 };

/* As in a terminal, characters that would break or reorder a line are shown as escapes. */
static struct json *safe_text(const char *text) { return json_take_text(text_safe(text)); }

static uint32_t add_function(struct page *page, const struct page_frame *frame) {
    uint32_t next = (uint32_t)json_count(page->functions);
    uint32_t id = idmap_add(&page->function_ids, frame->function_key, next);
    if (id != next) return id;
    char *brief = naming_short(frame->name);
    struct json *function =
        JSON_OBJECT({"name", safe_text(brief)}, {"module", safe_text(frame->module)});
    if (strcmp(brief, frame->name) != 0) json_set(function, "full", safe_text(frame->name));
    if (frame->synthetic) json_set(function, "synthetic", json_bool(true));
    if (frame->flags & PAGE_LIBRARY) json_set(function, "library", json_bool(true));
    json_append(page->functions, function);
    free(brief);
    return id;
}

uint32_t page_add_frame(struct page *page, uint32_t key, const struct page_frame *frame) {
    uint32_t next = (uint32_t)page->frames.function.count;
    uint32_t id = idmap_add(&page->frame_ids, key, next);
    if (id != next) return id;
    packed_add(&page->frames.function, add_function(page, frame));
    packed_add(&page->frames.file,
               frame->line && frame->file ? intern(&page->files, frame->file) : 0);
    packed_add(&page->frames.line, frame->line);
    packed_add(&page->frames.flags, frame->flags & PAGE_INLINED);
    return id;
}

uint32_t page_frame(struct page *page, struct report *report, uint32_t frame) {
    const struct profile *profile = report->profile;
    const struct frame *place = &profile->frames.items[frame];
    const struct function *function = &profile->functions.items[place->function];
    bool library = report_library_folding(report)->roles[frame] == ROLE_LIBRARY;
    return page_add_frame(
        page, frame,
        &(struct page_frame){
            .name = function->name,
            .module = function->module ? profile->modules.items[function->module].name : "",
            .file = place->file,
            .line = place->line,
            .flags = (place->inlined ? PAGE_INLINED : 0) | (library ? PAGE_LIBRARY : 0),
            .function_key = place->function,
            .synthetic = function->kind == FRAME_SYNTHETIC});
}

struct json *page_path(struct page *page, struct report *report, const struct folding *folding,
                       uint32_t path) {
    const uint8_t *roles = report_library_folding(report)->roles;
    struct json *frames = json_array();
    uint32_t site = folding->sites[path];
    uint32_t at = site;
    for (size_t i = 0; at && i < FRAMES_PASSED && json_count(frames) < CHAIN_FRAMES; i++) {
        const struct tree_node *node = &report->profile->paths.nodes.items[at];
        if (at == site || roles[node->label] != ROLE_LIBRARY)
            json_append(frames, json_integer(page_frame(page, report, node->label)));
        at = node->parent;
    }
    return JSON_OBJECT({"node", json_integer(page->nodes[site])}, {"frames", frames});
}

void page_write_frames(struct page *page) {
    struct json *files = json_set_array(page->root, "files");
    VEC_EACH(file, page->files.texts) json_append(files, safe_text(*file));
    json_set(page->root, "functions", page->functions);
    struct json *frames = JSON_OBJECT({"function", page_column(page, &page->frames.function)});
    json_set(frames, "file", page_column(page, &page->frames.file));
    json_set(frames, "line", page_column(page, &page->frames.line));
    json_set(frames, "inlined", page_column(page, &page->frames.flags));
    json_set(page->root, "frames", frames);
}
