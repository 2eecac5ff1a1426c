#include "features/touch/touch.h"

#include "base/bytes.h"

/* One process's tables, and where each of its origins went. */
struct reader {
    const struct selection *selection;
    const struct process *process;
    struct touches *touches;
    uint32_t *places;
    size_t origin_count;
};

const char *object_kind_name(enum object_kind kind) {
    static const char *const names[OBJECT_KINDS] = {"none",  "heap",      "mapping", "static",
                                                    "stack", "allocator", "none"};
    return names[kind];
}

static uint64_t least(uint64_t a, uint64_t b) { return a < b ? a : b; }
static uint64_t most(uint64_t a, uint64_t b) { return a > b ? a : b; }

uint64_t origin_resident(const struct touch_origin *origin) {
    uint64_t measured = origin->settled_bytes - origin->untouched_bytes;
    if (origin->settled_bytes == origin->bytes) return measured;
    return least(origin->bytes, most(measured, origin->inherited_bytes + origin->watched_bytes));
}

/* Ids follow the order in which threads were made; records, the order in which they first ran. */
static uint64_t creation_order(const struct thread_record *record) {
    if (record->flags & THREAD_GROUP) return UINT64_MAX;
    return record->flags & THREAD_MAIN ? 0 : record->tid;
}

uint32_t touch_thread_number(const struct profile *profile, uint32_t thread) {
    const struct thread *threads = profile->threads.items;
    const struct process *process = &profile->processes.items[threads[thread].process];
    uint32_t number = 0;
    for (uint32_t i = process->first_thread; i < process->first_thread + process->thread_count; i++)
        number += threads[i].record.members &&
                  creation_order(&threads[i].record) < creation_order(&threads[thread].record);
    return number;
}

int64_t touch_cell_owner(const struct profile *profile, const struct touch_cell *cell,
                         bool by_node) {
    if (!cell->touched) return OWNER_UNKNOWN;
    if (by_node ? cell->mixed_nodes : cell->mixed_threads) return OWNER_SEVERAL;
    if (by_node)
        return cell->numa_node == NUMA_NODE_UNKNOWN ? OWNER_UNKNOWN : (int64_t)cell->numa_node;
    /* Threads that share a record cannot be told apart. */
    uint32_t members = profile->threads.items[cell->thread].record.members;
    if (members == 1) return cell->thread;
    return members ? OWNER_SEVERAL : OWNER_UNKNOWN;
}

static void read_origins(struct reader *reader) {
    const struct process *process = reader->process;
    const struct touch_origin_record *records =
        IMAGE_RECORDS(process->image, TABLE_TOUCH_ORIGINS, &reader->origin_count);
    reader->places = xcalloc(reader->origin_count + 1, sizeof *reader->places);
    const struct metric *untouched = selection_metric(reader->selection, "untouched_bytes");
    uint32_t marks = untouched ? process_marks(process, untouched) & METRIC_INCOMPLETE : 0;
    for (size_t i = 0; i < reader->origin_count; i++) {
        const struct touch_origin_record *record = &records[i];
        reader->places[i] = IDMAP_NONE;
        if (!record->kind || record->kind >= OBJECT_KINDS) continue;
        struct touch_origin origin = {
            .kind = record->kind,
            .process = process - reader->selection->profile->processes.items,
            .path = process_path(process, record->node),
            .count = record->count,
            .bytes = record->bytes,
            .inherited_bytes = least(record->inherited_bytes, record->bytes),
            .watched_bytes = least(record->watched_bytes, record->bytes),
            .settled_bytes = least(record->settled_bytes, record->bytes),
            .untouched_marks = marks};
        origin.untouched_bytes = least(record->untouched_bytes, origin.settled_bytes);
        reader->places[i] = VEC_PUSH(reader->touches->origins, origin);
    }
}

static struct touch_origin *origin_at(const struct reader *reader, uint32_t id) {
    if (!id || id >= reader->origin_count || reader->places[id] == IDMAP_NONE) return NULL;
    return &reader->touches->origins.items[reader->places[id]];
}

static bool keeps_path(const struct selection *selection, uint32_t path) {
    return !selection->paths || selection->paths[path];
}

static void read_touches(const struct reader *reader) {
    const struct selection *selection = reader->selection;
    size_t count;
    const struct touch_record *records =
        IMAGE_RECORDS(reader->process->image, TABLE_TOUCHES, &count);
    for (size_t i = 0; i < count; i++) {
        const struct touch_record *record = &records[i];
        struct touch_origin *origin = origin_at(reader, record->origin);
        struct touch touch = {process_path(reader->process, record->node),
                              process_thread(reader->process, record->thread),
                              process_path(reader->process, record->joined),
                              record->cpu,
                              record->numa_node,
                              record->faults,
                              record->bytes,
                              record->lowest_address,
                              record->highest_address,
                              record->lowest_offset,
                              record->highest_offset};
        if (!origin || !touch.faults) continue;
        if (!selection->threads[touch.thread] ||
            !(keeps_path(selection, touch.path) || keeps_path(selection, origin->path))) {
            origin->is_partial = true;
            continue;
        }
        reader->touches->has_unknown_node |= touch.numa_node == NUMA_NODE_UNKNOWN;
        reader->touches->has_known_node |= touch.numa_node != NUMA_NODE_UNKNOWN;
        reader->touches->shows_nodes |= touch.numa_node != 0;
        origin->faults += touch.faults;
        origin->touched_bytes += touch.bytes;
        VEC_PUSH(origin->touches, touch);
    }
}

static struct touch_cell read_cell(const struct process *process,
                                   const struct touch_cell_record *record, uint64_t pages) {
    uint64_t touched = least(record->touched, pages);
    return (struct touch_cell){.pages = pages,
                               .touched = touched,
                               .resident = most(touched, least(record->resident, pages)),
                               .thread = touched ? process_thread(process, record->thread)
                                                 : TOUCH_NO_THREAD,
                               .numa_node = touched ? record->numa_node : NUMA_NODE_UNKNOWN,
                               .mixed_threads = record->flags & CELL_MIXED_THREADS,
                               .mixed_nodes = record->flags & CELL_MIXED_NODES};
}

static void read_pictures(const struct reader *reader) {
    uint32_t page_size = reader->process->record.page_size;
    size_t count;
    const struct touch_picture_record *records =
        IMAGE_RECORDS(reader->process->image, TABLE_TOUCH_PICTURES, &count);
    for (size_t i = 0; page_size && i < count; i++) {
        const struct touch_picture_record *record = &records[i];
        struct touch_origin *origin = origin_at(reader, record->origin);
        if (!origin || !record->size || record->size >> 56 || !record->pages_per_cell) continue;
        struct touch_picture picture = {record->address, record->size, page_size, record->settled,
                                        .cells = {0}};
        uint64_t left = (record->address % page_size + record->size + page_size - 1) / page_size;
        for (size_t c = 0; left && c < PICTURE_CELLS; c++) {
            uint64_t pages = least(left, record->pages_per_cell);
            VEC_PUSH(picture.cells, read_cell(reader->process, &record->cells[c], pages));
            left -= pages;
        }
        VEC_PUSH(origin->pictures, picture);
    }
}

static void origin_free(struct touch_origin *origin) {
    VEC_EACH(picture, origin->pictures) VEC_FREE(picture->cells);
    VEC_FREE(origin->pictures);
    VEC_FREE(origin->touches);
}

static int larger_picture_first(const void *left, const void *right) {
    const struct touch_picture *a = left;
    const struct touch_picture *b = right;
    return a->size != b->size ? ORDER(b->size, a->size) : ORDER(a->address, b->address);
}

/* Address space that a mapping only reserves is nobody's concern. */
static uint64_t weight_of(const struct touch_origin *origin) {
    return most(origin->kind == OBJECT_HEAP ? origin->bytes : origin_resident(origin),
                origin->touched_bytes);
}

static int larger_origin_first(const void *left, const void *right) {
    const struct touch_origin *a = left;
    const struct touch_origin *b = right;
    int order = ORDER(weight_of(b), weight_of(a));
    if (!order) order = ORDER(a->path, b->path);
    return order ? order : ORDER(a->process, b->process);
}

static void keep_and_sort(const struct selection *selection, struct touches *touches) {
    size_t kept = 0;
    VEC_EACH(origin, touches->origins) {
        if (!origin->faults && !(origin->bytes && keeps_path(selection, origin->path))) {
            origin_free(origin);
            continue;
        }
        VEC_SORT(origin->pictures, larger_picture_first);
        touches->origins.items[kept++] = *origin;
    }
    touches->origins.count = kept;
    VEC_SORT(touches->origins, larger_origin_first);
}

bool touches_are_recorded(const struct selection *selection) {
    const struct metric *faults = selection_metric(selection, "page_faults");
    if (!faults || profile_is_merged(selection->profile)) return false; /* a merge keeps none */
    SELECTION_EACH_PROCESS(process, selection)
        if (process_declares(process, faults)) return true;
    return false;
}

struct touches touches_collect(const struct selection *selection) {
    struct touches touches = {.recorded = touches_are_recorded(selection)};
    const struct metric *faults = selection_metric(selection, "page_faults");
    if (!touches.recorded) return touches;
    touches.marks = selection_marks(selection, faults);
    touches.watched = !(touches.marks & METRIC_UNKNOWN);
    SELECTION_EACH_PROCESS(process, selection) {
        if (!process_declares(process, faults)) continue;
        struct reader reader = {.selection = selection, .process = process, .touches = &touches};
        read_origins(&reader);
        read_touches(&reader);
        read_pictures(&reader);
        free(reader.places);
    }
    touches.shows_nodes &= touches.has_known_node;
    keep_and_sort(selection, &touches);
    return touches;
}

void touches_free(struct touches *touches) {
    VEC_EACH(origin, touches->origins) origin_free(origin);
    VEC_FREE(touches->origins);
}
