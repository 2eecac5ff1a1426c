/* origins.h: the call paths that made objects, and the frames that name them.
 * Context: any, lock-free, unless noted. */
#pragma once
#include "cairn/source.h"
#include "format/records/touch.h"
#include "runtime/os/modules.h"

struct origin {
    cairn_context context;
    uint32_t id;
    struct touch_origin_record *record;
    uint32_t picture_count;
    uint64_t largest_pictured;
};

void origins_start(void);
/* NULL if there is no room. */
struct origin *origin_for(enum object_kind kind, cairn_context context);
/* A picture is a page-by-page map of one object. Under the lock. NULL if the origin, or the
 * process, has enough pictures. */
struct touch_picture_record *origin_add_picture(struct origin *origin, struct address_range range);

/* The addresses of the cell's pages. */
struct address_range picture_cell_range(const struct touch_picture_record *picture, size_t cell);
size_t picture_cell_at(const struct touch_picture_record *picture, uintptr_t address);
/* Notes the first touch of whole pages, each of which stands for `weight`. */
void picture_paint(struct touch_picture_record *picture, struct address_range pages,
                   uint64_t weight, const struct touch_record *touch);
