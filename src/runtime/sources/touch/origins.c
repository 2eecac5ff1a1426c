#include "runtime/sources/touch/origins.h"

#include "runtime/base/arena.h"
#include "runtime/profile/storage.h"
#include "runtime/sources/resident/residency.h"
#include "runtime/sources/touch/sparse_array.h"

/* Past these limits, only an object that is far larger than the earlier ones gets a picture. */
enum { PICTURES_PER_ORIGIN = 4, PICTURES_PER_PROCESS = 512, ALWAYS_PICTURED = 16 << 20 };

static struct table records = TABLE(TABLE_TOUCH_ORIGINS, 32);
static struct table pictures = TABLE(TABLE_TOUCH_PICTURES, 2);
static struct sparse by_context;

void origins_start(void) { by_context = (struct sparse){0}; }

struct origin *origin_for(enum object_kind kind, cairn_context context) {
    if (context == CAIRN_NO_CONTEXT) return NULL;
    struct origin *origin = sparse_get(&by_context, context);
    if (origin) return origin;
    origin = arena_allocate(sizeof *origin);
    if (!origin || !(origin->record = table_append(&records, &origin->id))) return NULL;
    origin->context = origin->record->node = context;
    STORE_RELEASE(origin->record->kind, kind);
    return sparse_offer(&by_context, context, origin);
}

struct touch_picture_record *origin_add_picture(struct origin *origin, struct address_range range) {
    if ((origin->picture_count >= PICTURES_PER_ORIGIN &&
         range.size / 2 < origin->largest_pictured) ||
        (table_count(&pictures) > PICTURES_PER_PROCESS && range.size < ALWAYS_PICTURED))
        return NULL;
    uint32_t id = 0;
    struct touch_picture_record *picture = table_append(&pictures, &id);
    if (!picture) return NULL;
    origin->picture_count++;
    origin->largest_pictured = larger(origin->largest_pictured, range.size);
    uint64_t pages = (page_ceiling(range_end(range)) - page_floor(range.start)) / os_page_size();
    picture->address = range.start;
    picture->size = range.size;
    picture->pages_per_cell = (pages + PICTURE_CELLS - 1) / PICTURE_CELLS;
    STORE_RELEASE(picture->origin, origin->id);
    return picture;
}

struct address_range picture_cell_range(const struct touch_picture_record *picture, size_t cell) {
    uint64_t size = picture->pages_per_cell * os_page_size();
    return (struct address_range){page_floor(picture->address) + cell * size, size};
}

size_t picture_cell_at(const struct touch_picture_record *picture, uintptr_t address) {
    return (address - page_floor(picture->address)) / (picture->pages_per_cell * os_page_size());
}

static void paint_cell(struct touch_cell_record *cell, uint32_t pages,
                       const struct touch_record *touch) {
    uint32_t first = 0;
    uint8_t flags = 0;
    if (!LOAD_RELAXED(cell->thread) && COMPARE_SWAP(cell->thread, first, touch->thread))
        STORE_RELAXED(cell->numa_node, touch->numa_node);
    if (LOAD_RELAXED(cell->thread) != touch->thread) flags |= CELL_MIXED_THREADS;
    /* A count above 0 shows that the first thread has stored its node. */
    if (__atomic_fetch_add(&cell->touched, pages, __ATOMIC_ACQ_REL) &&
        LOAD_RELAXED(cell->numa_node) != touch->numa_node)
        flags |= CELL_MIXED_NODES;
    if (flags & ~LOAD_RELAXED(cell->flags))
        __atomic_fetch_or(&cell->flags, flags, __ATOMIC_RELAXED);
}

void picture_paint(struct touch_picture_record *picture, struct address_range pages,
                   uint64_t weight, const struct touch_record *touch) {
    uintptr_t end = range_end(pages);
    for (size_t i = picture_cell_at(picture, pages.start); i < PICTURE_CELLS; i++) {
        struct address_range cell = picture_cell_range(picture, i);
        if (cell.start >= end) return;
        uint64_t bytes = smaller(end, range_end(cell)) - larger(pages.start, cell.start);
        paint_cell(&picture->cells[i], (uint32_t)(bytes / os_page_size() * weight), touch);
    }
}
