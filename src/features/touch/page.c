/* page.c: first touches, for the page. */
#include "features/touch/feature.h"

enum { MAX_ORIGINS = 300, MAX_TOUCHERS = 256 };

static json_t *describe_picture(struct page *page, const struct touch_picture *picture) {
    struct packed cells = {0};
    VEC_EACH(cell, picture->cells) {
        packed_add(&cells, (int64_t)cell->pages);
        packed_add(&cells, (int64_t)cell->touched);
        packed_add(&cells, (int64_t)cell->resident);
        packed_add(&cells, cell->thread == TOUCH_NO_THREAD ? -1 : (int64_t)cell->thread);
        packed_add(&cells, cell->numa_node == NUMA_NODE_UNKNOWN ? -1 : (int64_t)cell->numa_node);
        packed_add(&cells, cell->mixed_threads | cell->mixed_nodes << 1);
    }
    return json_pack("{sI sI sb so}", "size", (json_int_t)picture->size, "pageSize",
                     (json_int_t)picture->page_size, "settled", picture->settled, "cells",
                     page_column(page, &cells));
}

/* The bytes of each path and thread, whatever the CPU; the page shows the rest as a remainder. */
static json_t *describe_touchers(struct page *page, struct report *report,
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
    json_t *list = json_array();
    for (size_t i = 0; i < touchers.count && i < MAX_TOUCHERS; i++) {
        const struct touch *touch = &origin->touches.items[touchers.items[i].row];
        json_array_append_new(
            list, json_pack("{so sI sI}", "path",
                            page_path(page, report, report_library_folding(report), touch->path),
                            "thread", (json_int_t)touch->thread, "bytes",
                            (json_int_t)touchers.items[i].value));
    }
    idmap_free(&rows);
    VEC_FREE(touchers);
    return list;
}

static json_t *describe_origin(struct page *page, struct report *report,
                               const struct touch_origin *origin) {
    json_t *entry = json_pack(
        "{ss sI so sI sI sI sI so}", "kind", object_kind_name(origin->kind), "process",
        (json_int_t)origin->process, "path",
        page_path(page, report, report_library_folding(report), origin->path), "count",
        (json_int_t)origin->count, "bytes", (json_int_t)origin->bytes, "touched",
        (json_int_t)origin->touched_bytes, "untouched", (json_int_t)origin->untouched_bytes,
        "touchers", describe_touchers(page, report, origin));
    json_t *pictures = page_list(entry, "pictures");
    VEC_EACH(picture, origin->pictures)
        json_array_append_new(pictures, describe_picture(page, picture));
    return entry;
}

json_t *touch_page(struct page *page, struct report *report) {
    struct touches touches = touches_collect(report->selection);
    if (!touches.recorded) return NULL;
    json_t *origins = json_array();
    size_t others = 0;
    uint64_t other_bytes = 0;
    VEC_EACH(origin, touches.origins) {
        if (origin->count && json_array_size(origins) < MAX_ORIGINS) {
            json_array_append_new(origins, describe_origin(page, report, origin));
            continue;
        }
        others++;
        other_bytes += origin->touched_bytes;
    }
    json_t *entry = json_pack("{so sb sI sI sI}", "origins", origins, "watched", touches.watched,
                              "marks", (json_int_t)touches.marks, "others", (json_int_t)others,
                              "othersTouched", (json_int_t)other_bytes);
    touches_free(&touches);
    return entry;
}
