/* frames.c: the frames, functions and files that the page mentions. */
#include "base/text.h"
#include "model/attribution/naming.h"
#include "report/html/page.h"

enum { CHAIN_FRAMES = 4, FRAMES_PASSED = 64 };

/* As in a terminal, characters that would break or reorder a line are shown as escapes. */
static json_t *safe_text(const char *text) {
    char *safe = text_safe(text);
    json_t *string = json_string(safe);
    free(safe);
    return string;
}

static uint32_t add_function(struct page *page, const struct page_frame *frame) {
    uint32_t next = (uint32_t)json_array_size(page->functions);
    uint32_t id = idmap_add(&page->function_ids, frame->function_key, next);
    if (id != next) return id;
    char *brief = naming_short(frame->name);
    json_t *function =
        json_pack("{so so}", "name", safe_text(brief), "module", safe_text(frame->module));
    if (strcmp(brief, frame->name) != 0)
        json_object_set_new(function, "full", safe_text(frame->name));
    if (frame->synthetic) json_object_set_new(function, "synthetic", json_true());
    if (frame->flags & PAGE_LIBRARY) json_object_set_new(function, "library", json_true());
    json_array_append_new(page->functions, function);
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

json_t *page_path(struct page *page, struct report *report, const struct folding *folding,
                  uint32_t path) {
    const uint8_t *roles = report_library_folding(report)->roles;
    json_t *frames = json_array();
    uint32_t site = folding->sites[path];
    uint32_t at = site;
    for (size_t i = 0; at && i < FRAMES_PASSED && json_array_size(frames) < CHAIN_FRAMES; i++) {
        const struct tree_node *node = &report->profile->paths.nodes.items[at];
        if (at == site || roles[node->label] != ROLE_LIBRARY)
            json_array_append_new(frames, json_integer(page_frame(page, report, node->label)));
        at = node->parent;
    }
    return json_pack("{sI so}", "node", (json_int_t)page->nodes[site], "frames", frames);
}

void page_write_frames(struct page *page) {
    json_t *files = page_list(page->root, "files");
    VEC_EACH(file, page->files.texts) json_array_append_new(files, safe_text(*file));
    json_object_set_new(page->root, "functions", page->functions);
    json_t *frames = json_object();
    json_object_set_new(frames, "function", page_column(page, &page->frames.function));
    json_object_set_new(frames, "file", page_column(page, &page->frames.file));
    json_object_set_new(frames, "line", page_column(page, &page->frames.line));
    json_object_set_new(frames, "inlined", page_column(page, &page->frames.flags));
    json_object_set_new(page->root, "frames", frames);
}
