/* page.c: first touches, for the page. Bytes are given for each thread, so that the page's filters
 * can add them up. */
#include "base/text.h"
#include "features/touch/feature.h"

/* Origins come largest first. Past MAX_ROWS of threads and places they count as smaller objects. */
enum { MAX_PICTURED = 300, MAX_ROWS = 40000, ROWS_OF_AN_ORIGIN = 4, MAX_PLACES = 100 };

struct part {
    uint32_t place, thread;
    uint64_t bytes;
};

static struct json *safe_words(char *words) {
    struct json *text = json_take_text(words ? text_safe(words) : NULL);
    free(words);
    return text;
}

static struct json *describe_picture(struct page *page, const struct profile *profile,
                                     const struct touch_picture *picture) {
    struct packed cells = {0};
    VEC_EACH(cell, picture->cells) {
        packed_add(&cells, (int64_t)cell->pages);
        packed_add(&cells, (int64_t)cell->touched);
        packed_add(&cells, (int64_t)cell->resident);
        packed_add(&cells, touch_cell_owner(profile, cell, false));
        packed_add(&cells, touch_cell_owner(profile, cell, true));
    }
    return JSON_OBJECT(
        {"size", json_integer(picture->size)}, {"pageSize", json_integer(picture->page_size)},
        {"settled", json_bool(picture->settled)}, {"cells", page_column(page, &cells)});
}

/* The largest places of an origin's touches, and each thread's bytes in each. The other places are
 * one more, which has no path. */
static struct json *describe_places(struct page *page, struct report *report,
                                    const struct touch_origin *origin) {
    const uint32_t *sites = report_library_folding(report)->sites;
    struct touch_sums places = touch_sums(report->profile, origin, TOUCH_BY_PLACE, sites);
    struct path_labels labels = touch_labels(report);
    struct idmap ids = {0};
    struct json *paths = json_array();
    for (uint32_t i = 0; i < places.count && i < MAX_PLACES; i++) {
        idmap_add(&ids, places.items[i].key, i);
        path_labels_add(&labels, places.items[i].path);
        json_append(paths, page_labelled_path(page, report, &labels, places.items[i].path));
    }
    struct idmap known = {0};
    VEC(struct part) parts = {0};
    VEC_EACH(touch, origin->touches) {
        uint32_t place = idmap_find(&ids, touch_place(report->profile, sites, touch->path));
        if (place == IDMAP_NONE) place = MAX_PLACES;
        uint32_t id = idmap_add(&known, idmap_pair(place, touch->thread), parts.count);
        if (id >= parts.count) id = VEC_PUSH(parts, (struct part){place, touch->thread, 0});
        parts.items[id].bytes += touch->bytes;
    }
    struct packed rows = {0};
    VEC_EACH(part, parts) {
        packed_add(&rows, part->place);
        packed_add(&rows, part->thread);
        packed_add(&rows, (int64_t)part->bytes);
    }
    VEC_FREE(parts);
    idmap_free(&known);
    idmap_free(&ids);
    path_labels_free(&labels);
    touch_sums_free(&places);
    return JSON_OBJECT({"paths", paths}, {"rows", page_column(page, &rows)});
}

static struct json *describe_threads(const struct profile *profile,
                                     const struct touch_origin *origin) {
    struct touch_sums threads = touch_sums(profile, origin, TOUCH_BY_THREAD, NULL);
    struct json *list = json_array();
    VEC_EACH(sum, threads)
        json_append(list, JSON_OBJECT({"thread", json_integer(sum->key)},
                                      {"bytes", json_integer(sum->bytes)},
                                      {"nodes", json_take_text(touch_node_list(sum))},
                                      {"cpus", json_take_text(touch_cpu_list(sum))},
                                      {"from", json_integer(sum->lowest_offset)},
                                      {"to", json_integer(sum->highest_offset)}));
    touch_sums_free(&threads);
    return list;
}

static struct json *describe_origin(struct page *page, struct report *report,
                                    const struct touches *touches,
                                    const struct touch_origin *origin, bool with_pictures) {
    struct json *entry = JSON_OBJECT(
        {"kind", json_text(object_kind_name(origin->kind))},
        {"process", json_integer(origin->process)}, {"bytes", json_integer(origin->bytes)},
        {"objects", json_take_text(touch_object_words(origin))},
        {"untouched", json_integer(origin->untouched_bytes)},
        {"untouchedMarks", json_integer(origin->untouched_marks)},
        {"who", safe_words(touch_who_words(report, touches, origin))},
        {"residency", safe_words(touch_residency_words(&report->screen, touches, origin))},
        {"threads", describe_threads(report->profile, origin)},
        {"places", describe_places(page, report, origin)},
        {"picturesOmitted", json_bool(origin->pictures.count && !with_pictures)});
    struct json *pictures = json_set_array(entry, "pictures");
    for (size_t i = 0; with_pictures && i < origin->pictures.count; i++)
        json_append(pictures, describe_picture(page, report->profile, &origin->pictures.items[i]));
    return entry;
}

/* How many origins, from the first, can each be shown alone. Gives their paths to `labels`. */
static size_t choose_origins(const struct touches *touches, struct path_labels *labels) {
    size_t count = 0;
    for (size_t rows = 0; count < touches->origins.count && rows < MAX_ROWS; count++) {
        const struct touch_origin *origin = &touches->origins.items[count];
        if (!origin->bytes) continue;
        path_labels_add(labels, origin->path);
        rows += ROWS_OF_AN_ORIGIN + origin->touches.count;
    }
    return count;
}

static struct json *thread_numbers(struct page *page, const struct profile *profile) {
    struct packed numbers = {0};
    for (uint32_t i = 0; i < profile->threads.count; i++)
        packed_add(&numbers, touch_thread_number(profile, i));
    return page_column(page, &numbers);
}

struct json *touch_page(struct page *page, struct report *report) {
    struct touches touches = touches_collect(report->selection);
    if (!touches.recorded) return NULL;
    struct path_labels labels = touch_labels(report);
    size_t chosen = choose_origins(&touches, &labels);
    struct json *origins = json_array();
    struct json *omitted = json_array();
    struct touch_origin rest = {0}; /* its touches have the paths of their origins */
    VEC_EACH(origin, touches.origins) {
        if (origin->bytes && origin < touches.origins.items + chosen) {
            struct json *entry =
                describe_origin(page, report, &touches, origin, json_count(origins) < MAX_PICTURED);
            json_set(entry, "path", page_labelled_path(page, report, &labels, origin->path));
            json_append(origins, entry);
            continue;
        }
        if (origin->bytes) json_append(omitted, json_integer(origin->process));
        VEC_EACH(touch, origin->touches)
            VEC_PUSH(rest.touches, (struct touch){.path = origin->path,
                                                  .thread = touch->thread,
                                                  .bytes = touch->bytes});
    }
    struct json *entry = JSON_OBJECT(
        {"origins", origins}, {"omitted", omitted}, {"watched", json_bool(touches.watched)},
        {"marks", json_integer(touches.marks)}, {"where", json_text(touch_node_words(&touches))},
        {"rest", describe_places(page, report, &rest)});
    json_set(entry, "threadNumbers", thread_numbers(page, report->profile));
    VEC_FREE(rest.touches);
    path_labels_free(&labels);
    touches_free(&touches);
    return entry;
}
