/* page.c: first touches, for the page. */
#include "features/touch/feature.h"

enum { MAX_ORIGINS = 300, MAX_TOUCHERS = 256 };

static struct json *describe_picture(struct page *page, const struct touch_picture *picture) {
    struct packed cells = {0};
    VEC_EACH(cell, picture->cells) {
        packed_add(&cells, (int64_t)cell->pages);
        packed_add(&cells, (int64_t)cell->touched);
        packed_add(&cells, (int64_t)cell->resident);
        packed_add(&cells, cell->thread == TOUCH_NO_THREAD ? -1 : (int64_t)cell->thread);
        packed_add(&cells, cell->numa_node == NUMA_NODE_UNKNOWN ? -1 : (int64_t)cell->numa_node);
        packed_add(&cells, cell->mixed_threads | cell->mixed_nodes << 1);
    }
    return JSON_OBJECT(
        {"size", json_integer(picture->size)}, {"pageSize", json_integer(picture->page_size)},
        {"settled", json_bool(picture->settled)}, {"cells", page_column(page, &cells)});
}

/* The bytes of each path and thread, whatever the CPU; the page shows the rest as a remainder. */
static struct json *describe_touchers(struct page *page, struct report *report,
                                      const struct touch_origin *origin) {
    struct idmap rows = {0};
    struct ranking touchers = {0};
    for (uint32_t i = 0; i < origin->touches.count; i++) {
        const struct touch *touch = &origin->touches.items[i];
        uint32_t row =
            idmap_add(&rows, idmap_pair(touch->path, touch->thread), (uint32_t)touchers.count);
        if (row >= touchers.count) VEC_PUSH(touchers, (struct ranked){i, 0});
        touchers.items[row].value = (int64_t)((uint64_t)touchers.items[row].value + touch->bytes);
    }
    ranking_sort(&touchers);
    struct json *list = json_array();
    for (size_t i = 0; i < touchers.count && i < MAX_TOUCHERS; i++) {
        const struct touch *touch = &origin->touches.items[touchers.items[i].row];
        struct json *path = page_path(page, report, report_library_folding(report), touch->path);
        json_append(list, JSON_OBJECT({"path", path}, {"thread", json_integer(touch->thread)},
                                      {"bytes", json_integer(touchers.items[i].value)}));
    }
    idmap_free(&rows);
    VEC_FREE(touchers);
    return list;
}

static struct json *describe_origin(struct page *page, struct report *report,
                                    const struct touch_origin *origin) {
    struct json *touchers = describe_touchers(page, report, origin);
    struct json *entry =
        JSON_OBJECT({"kind", json_text(object_kind_name(origin->kind))},
                    {"process", json_integer(origin->process)},
                    {"path", page_path(page, report, report_library_folding(report), origin->path)},
                    {"count", json_integer(origin->count)}, {"bytes", json_integer(origin->bytes)},
                    {"touched", json_integer(origin->touched_bytes)},
                    {"untouched", json_integer(origin->untouched_bytes)}, {"touchers", touchers});
    struct json *pictures = json_set_array(entry, "pictures");
    VEC_EACH(picture, origin->pictures) json_append(pictures, describe_picture(page, picture));
    return entry;
}

struct json *touch_page(struct page *page, struct report *report) {
    struct touches touches = touches_collect(report->selection);
    if (!touches.recorded) return NULL;
    struct json *origins = json_array();
    uint64_t other_bytes = 0;
    VEC_EACH(origin, touches.origins) {
        if (origin->count && json_count(origins) < MAX_ORIGINS)
            json_append(origins, describe_origin(page, report, origin));
        else
            other_bytes += origin->touched_bytes;
    }
    size_t others = touches.origins.count - json_count(origins);
    struct json *entry =
        JSON_OBJECT({"origins", origins}, {"watched", json_bool(touches.watched)},
                    {"marks", json_integer(touches.marks)}, {"others", json_integer(others)},
                    {"othersTouched", json_integer(other_bytes)});
    touches_free(&touches);
    return entry;
}
