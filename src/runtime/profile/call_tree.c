#include "runtime/profile/call_tree.h"

#include "runtime/base/arena.h"
#include "runtime/base/settings.h"
#include "runtime/profile/storage.h"

enum { DEFAULT_LIMIT = 1 << 25 };

struct call_tree call_tree SPARSE;
static struct table nodes = TABLE(TABLE_NODES, 128);
static struct table frames = TABLE(TABLE_FRAMES, 48);
static uint32_t chunks_in_use;

static bool have_chunk_for(uint32_t id) {
    uint32_t index = id >> CALL_TREE_CHUNK_BITS;
    if (index >= COUNT_OF(call_tree.chunks)) return false;
    if (LOAD_ACQUIRE(call_tree.chunks[index])) return true;
    for (uint32_t seen = LOAD_RELAXED(chunks_in_use); seen <= index;)
        COMPARE_SWAP(chunks_in_use, seen, index + 1);
    struct call_tree_node *chunk = arena_allocate(sizeof *chunk << CALL_TREE_CHUNK_BITS);
    struct call_tree_node *none = NULL;
    return chunk && (COMPARE_SWAP(call_tree.chunks[index], none, chunk) || none);
}

uint32_t call_tree_add_frame(const struct frame_record *frame) {
    uint32_t id = 0;
    struct frame_record *record = table_append(&frames, &id);
    if (!record) return 0;
    struct frame_record unfinished = *frame;
    unfinished.kind = 0;
    *record = unfinished;
    STORE_RELEASE(record->kind, frame->kind);
    return id;
}

static uint32_t add_named_frame(enum frame_kind kind, const char *name, const char *file,
                                uint32_t line) {
    struct frame_record frame = {
        .kind = kind, .name = storage_string(name), .file = storage_string(file), .line = line};
    return frame.name ? call_tree_add_frame(&frame) : 0;
}

cairn_frame cairn_synthetic_frame(const char *name) {
    return add_named_frame(FRAME_SYNTHETIC, name, NULL, 0);
}

cairn_frame cairn_logical_frame(const char *function, const char *file, uint32_t line) {
    return add_named_frame(FRAME_LOGICAL, function, file, line);
}

bool call_tree_start(void) {
    for (; chunks_in_use; chunks_in_use--) call_tree.chunks[chunks_in_use - 1] = NULL;
    if (!have_chunk_for(CAIRN_ROOT)) return false;
    call_tree.limit =
        (uint32_t)setting_number(SETTING_MAX_NODES, DEFAULT_LIMIT, 8, 1 << (CALL_TREE_ID_BITS - 1));
    call_tree.over_limit = CAIRN_NO_CONTEXT;
    call_tree.partial = call_tree_child(CAIRN_ROOT, cairn_synthetic_frame(FRAME_NAME_PARTIAL));
    call_tree.over_limit =
        call_tree_child(CAIRN_ROOT, cairn_synthetic_frame(FRAME_NAME_PATH_LIMIT));
    return call_tree.over_limit != CAIRN_NO_CONTEXT;
}

cairn_context call_tree_insert(cairn_context parent, uint32_t key) {
    bool is_frame = key < CALL_TREE_FIRST_SITE_KEY;
    if (!key) return CAIRN_NO_CONTEXT;
    if (is_frame && (parent == call_tree.over_limit || table_count(&nodes) >= call_tree.limit))
        return call_tree.over_limit;

    uint32_t id = 0;
    struct node_record *record = table_append(&nodes, &id);
    if (!record || !have_chunk_for(id)) return CAIRN_NO_CONTEXT;
    record->parent = parent;
    if (is_frame) STORE_RELEASE(record->frame, key); /* a site's node stays a gap in the file */
    call_tree_node(id)->key = key;
    for (;;) {
        uint32_t found;
        uint32_t *link = call_tree_search(parent, key, &found);
        if (found) return found; /* another thread was first; the spare record is harmless */
        if (COMPARE_SWAP(*link, found, id)) return id;
    }
}

cairn_context call_tree_parent(cairn_context context) {
    if (context == CAIRN_ROOT || context == CAIRN_NO_CONTEXT) return context;
    const struct node_record *record = table_at(&nodes, context);
    return record->parent;
}

uint32_t call_tree_frame(cairn_context context) { return call_tree_node(context)->key; }
const struct frame_record *call_tree_frame_record(uint32_t frame) {
    return table_at(&frames, frame);
}
