/* frames.c: the frames, functions and files that the page mentions. */
#include "base/text.h"
#include "model/attribution/library_call.h"
#include "model/attribution/naming.h"
#include "report/general/path_labels.h"
#include "report/general/sites.h"
#include "report/html/page.h"

enum { CHAIN_FRAMES = 4 };

/* As in a terminal, characters that would break or reorder a line are shown as escapes. */
static struct json *safe_text(const char *text) { return json_take_text(text_safe(text)); }

static uint32_t add_function(struct page *page, const struct page_frame *frame) {
    uint32_t next = (uint32_t)json_count(page->functions);
    uint32_t id = idmap_add(&page->function_ids, frame->function_key, next);
    if (id != next) return id;
    const char *label = frame->label ? frame->label : frame->name;
    const char *brief = frame->unnamed ? strrchr(label, '+') : naming_unqualified(label);
    struct json *function =
        JSON_OBJECT({"name", safe_text(label)}, {"module", safe_text(frame->module)});
    if (strcmp(label, frame->name) != 0) json_set(function, "full", safe_text(frame->name));
    if (brief && brief != label && !frame->synthetic) json_set(function, "brief", safe_text(brief));
    if (frame->namesake) json_set(function, "namesake", json_bool(true));
    if (frame->unnamed) json_set(function, "unnamed", json_bool(true));
    if (frame->synthetic) json_set(function, "synthetic", json_bool(true));
    if (frame->flags & PAGE_LIBRARY) json_set(function, "library", json_bool(true));
    json_append(page->functions, function);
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
    packed_add(&page->frames.place, frame->place ? id - frame->place : 0);
    return id;
}

/* Without lines, only their parameters tell the overloads of a function apart. */
static void add_overload(struct page *page, const struct profile *profile, uint32_t frame,
                         uint32_t id, const char *name) {
    char *label = frame_label(profile, frame);
    char *key = text_format("%u", id);
    if (label[strlen(name)] == '(') json_set(page->overloads, key, safe_text(label + strlen(name)));
    free(key);
    free(label);
}

uint32_t page_frame(struct page *page, struct report *report, uint32_t frame) {
    uint32_t id = idmap_find(&page->frame_ids, frame);
    if (id != IDMAP_NONE) return id;
    const struct profile *profile = report->profile;
    const struct frame *own = &profile->frames.items[frame];
    const struct function *function = &profile->functions.items[own->function];
    bool library = report_library_folding(report)->roles[frame] == ROLE_LIBRARY;
    uint32_t place = frame_place(profile, frame);
    place = place == frame ? 0 : page_frame(page, report, place);
    char *label = function_label(profile, own->function);
    char *with_module = function_row_label(profile, own->function);
    id = page_add_frame(
        page, frame,
        &(struct page_frame){
            .name = function->name,
            .label = label,
            .module = function->module ? profile->modules.items[function->module].name : "",
            .file = own->file,
            .line = own->line,
            .flags = (own->inlined ? PAGE_INLINED : 0) | (library ? PAGE_LIBRARY : 0),
            .function_key = own->function,
            .place = place,
            .synthetic = function->kind == FRAME_SYNTHETIC,
            .unnamed = function->unnamed,
            .namesake = strcmp(label, with_module) != 0});
    if (!own->line && own->overload) add_overload(page, profile, frame, id, label);
    free(with_module);
    free(label);
    return id;
}

static struct json *describe_path(const struct page *page, const struct profile *profile,
                                  const struct folding *folding, uint32_t path,
                                  struct json *frames) {
    char *call = library_call_label(profile, folding, path);
    struct json *entry =
        JSON_OBJECT({"node", json_integer(page->nodes[folding->sites[path]])}, {"frames", frames},
                    {"call", call ? safe_text(call) : json_null()});
    free(call);
    return entry;
}

struct json *page_path(struct page *page, struct report *report, const struct folding *folding,
                       uint32_t path) {
    const struct profile *profile = report->profile;
    struct json *frames = json_array();
    for (uint32_t at = folding->sites[path]; at && json_count(frames) < CHAIN_FRAMES;
         at = sites_next_caller(profile, folding, at))
        json_append(frames, json_integer(page_frame(page, report, path_frame_id(profile, at))));
    return describe_path(page, profile, folding, path, frames);
}

struct json *page_stack(struct page *page, struct report *report, const struct folding *folding,
                        uint32_t path) {
    const struct profile *profile = report->profile;
    struct json *frames = json_array();
    size_t site = 0;
    for (uint32_t at = path; at; at = path_parent(profile, at)) {
        if (at == folding->sites[path]) site = json_count(frames);
        json_append(frames, json_integer(page_frame(page, report, path_frame_id(profile, at))));
    }
    struct json *stack = describe_path(page, profile, folding, path, frames);
    json_set(stack, "site", json_integer(site));
    return stack;
}

/* Each file's name, with as many folders as set it apart from the page's other files. */
static struct json *file_labels(const struct page *page) {
    char *const *files = page->files.texts.items;
    size_t count = page->files.texts.count;
    struct interned names = {0};
    uint32_t *ids = xcalloc(count, sizeof *ids);
    for (size_t i = 0; i < count; i++) ids[i] = intern(&names, text_basename(files[i]));
    struct json *labels = json_array();
    for (size_t i = 0; i < count; i++) {
        const char *end = text_basename(files[i]);
        for (size_t other = 0; other < count; other++)
            if (other != i && ids[other] == ids[i])
                end = file_distinct_end(files[i], end, files[other]);
        json_append(labels, safe_text(end));
    }
    free(ids);
    interned_free(&names);
    return labels;
}

struct json *page_labelled_path(struct page *page, struct report *report,
                                const struct path_labels *labels, uint32_t path) {
    uint32_t site = labels->folding->sites[path];
    struct json *frames = json_array();
    if (site)
        json_append(frames,
                    json_integer(page_frame(page, report, path_frame_id(report->profile, site))));
    char *tail = path_labels_tail(labels, path);
    struct json *entry = JSON_OBJECT({"node", json_integer(page->nodes[site])}, {"frames", frames},
                                     {"tail", safe_text(tail)});
    free(tail);
    return entry;
}

void page_write_frames(struct page *page) {
    struct json *files = json_set_array(page->root, "files");
    VEC_EACH(file, page->files.texts) json_append(files, safe_text(*file));
    json_set(page->root, "fileLabels", file_labels(page));
    json_set(page->root, "overloads", page->overloads);
    json_set(page->root, "functions", page->functions);
    struct json *frames = JSON_OBJECT({"function", page_column(page, &page->frames.function)});
    json_set(frames, "file", page_column(page, &page->frames.file));
    json_set(frames, "line", page_column(page, &page->frames.line));
    json_set(frames, "inlined", page_column(page, &page->frames.flags));
    json_set(frames, "place", page_column(page, &page->frames.place));
    json_set(page->root, "frames", frames);
}
