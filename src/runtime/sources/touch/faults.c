#include "runtime/sources/touch/faults.h"

#include "runtime/base/arena.h"
#include "runtime/core/guard.h"
#include "runtime/core/samples.h"
#include "runtime/os/footprint.h"
#include "runtime/os/numa.h"
#include "runtime/profile/storage.h"
#include "runtime/sources/resident/residency.h"
#include "runtime/sources/resident/resident.h"
#include "runtime/sources/touch/owners.h"
#include "runtime/sources/touch/pages.h"
#include "runtime/sources/touch/sparse_array.h"

enum { COLUMN_FAULTS, COLUMN_BYTES, COLUMN_SAMPLES, PAGES_BETWEEN_TICKS = 64 };

/* Where one kind of touch is counted. */
struct touch_counters {
    struct touch_record *record; /* NULL in a free slot */
    struct site_counters *counters;
};

/* A thread's counters for each kind, in an open hash table. They pass to the thread that takes over
 * its state. */
struct thread_touches {
    struct touch_counters *slots;
    size_t count, capacity;
    uint64_t pages_since_tick;
};

static struct table records = TABLE(TABLE_TOUCHES, 64);

static struct {
    cairn_group group;
    cairn_context first_touch, data_access;
    cairn_frame touched_by;
    struct sparse by_thread;
    uint32_t huge_orders;
    bool has_explained_nodes;
} faults;

cairn_group faults_start(const char *event, uint64_t period) {
    uint32_t flags = period > 1 ? CAIRN_ESTIMATED : 0;
    const struct cairn_metric metrics[] = {
        {"page_faults", "first touches of a page, by object and touching path", .flags = flags,
         .period = period},
        {"touched_bytes", "memory brought in by first touches", .unit = CAIRN_BYTES,
         .flags = flags},
        {"touch_samples", "first touches recorded", .flags = CAIRN_HIDDEN | CAIRN_COUNTS_SAMPLES},
    };
    faults.group = cairn_declare(event, metrics, COUNT_OF(metrics));
    faults.first_touch = cairn_extend(CAIRN_ROOT, cairn_synthetic_frame(FRAME_NAME_FIRST_TOUCH));
    faults.data_access = cairn_extend(CAIRN_ROOT, cairn_synthetic_frame(FRAME_NAME_DATA_ACCESS));
    faults.touched_by = cairn_synthetic_frame(FRAME_NAME_TOUCHED_BY);
    faults.by_thread = (struct sparse){0};
    faults.has_explained_nodes = false;
    if (!faults.huge_orders) { /* a forked child knows already */
        faults.huge_orders = os_huge_page_orders();
        os_numa_start();
    }
    return faults.group;
}

static cairn_context join_paths(cairn_context root, const struct origin *origin,
                                cairn_context path) {
    return cairn_graft(cairn_extend(cairn_graft(root, origin->context), faults.touched_by), path);
}

cairn_context faults_path_of_access(const struct cairn_perf_sample *sample, cairn_context path) {
    const struct origin *origin = owner_of(sample->address, sample->instruction).origin;
    return origin ? join_paths(faults.data_access, origin, path) : path;
}

static struct thread_touches *own_touches(void) {
    uint64_t key = (uintptr_t)this_thread.thread / sizeof(struct thread);
    struct thread_touches *touches = sparse_get(&faults.by_thread, key);
    return touches ? touches
                   : sparse_offer(&faults.by_thread, key, arena_allocate(sizeof *touches));
}

static bool is_same_kind(const struct touch_record *a, const struct touch_record *b) {
    return a->node == b->node && a->origin == b->origin && a->thread == b->thread &&
           a->cpu == b->cpu && a->numa_node == b->numa_node;
}

static struct touch_counters *slot_for(const struct thread_touches *touches,
                                       const struct touch_record *kind) {
    uint64_t hash = hash_word(hash_word((uint64_t)kind->origin << 32 | kind->node) + kind->cpu +
                              ((uint64_t)kind->thread << 16));
    for (size_t i = hash >> 32;; i++) {
        struct touch_counters *slot = &touches->slots[i & (touches->capacity - 1)];
        if (!slot->record || is_same_kind(slot->record, kind)) return slot;
    }
}

static bool make_room(struct thread_touches *touches) {
    if (2 * touches->count < touches->capacity) return true;
    struct thread_touches old = *touches;
    size_t capacity = larger(2 * old.capacity, 32);
    struct touch_counters *slots = arena_allocate(capacity * sizeof *slots);
    if (!slots) return false;
    touches->slots = slots;
    touches->capacity = capacity;
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].record) *slot_for(touches, old.slots[i].record) = old.slots[i];
    os_discard(old.slots, old.capacity * sizeof *slots);
    return true;
}

static const struct touch_counters *counters_for(struct thread_touches *touches,
                                                 const struct origin *origin,
                                                 struct touch_record kind) {
    if (kind.node == CAIRN_NO_CONTEXT || !make_room(touches)) return NULL;
    struct touch_counters *slot = slot_for(touches, &kind);
    if (slot->record) return slot;
    struct site_table *site_table = &guard_context()->site_table;
    kind.joined = join_paths(faults.first_touch, origin, kind.node);
    site_id site = site_for(site_table, kind.joined, faults.group, 0);
    uint32_t id = 0;
    struct touch_record *record = site ? table_append(&records, &id) : NULL;
    if (!record) return NULL;
    kind.origin = 0;
    kind.lowest_address = kind.lowest_offset = UINT64_MAX;
    *record = kind;
    STORE_RELEASE(record->origin, origin->id);
    touches->count++;
    *slot = (struct touch_counters){record, site_counters_own(site_table, site)};
    return slot;
}

/* The object's pages among the 2^order around an address. */
static struct address_range pages_around(const struct object *object, uintptr_t address,
                                         unsigned order) {
    uintptr_t size = os_page_size() << order;
    uintptr_t start = larger(address & -size, page_floor(object->range.start));
    uintptr_t last = smaller(address | (size - 1), range_end(object->range) - 1);
    return (struct address_range){start, page_ceiling(last + 1) - start};
}

/* More than a page if the fault brought in a huge one. That happens only where none of the pages
 * had been touched, so most faults need not ask. */
static struct address_range pages_brought_in(const struct object *object, uintptr_t address) {
    size_t page_size = os_page_size();
    struct address_range found = {page_floor(address), page_size};
    struct residency residency;
    for (uint32_t orders = object->is_anonymous ? faults.huge_orders : 0; orders;
         orders &= orders - 1) {
        unsigned order = (unsigned)__builtin_ctz(orders);
        struct address_range pages = pages_around(object, address, order);
        if (pages_any_marked(pages.start / page_size, pages.size / page_size)) break;
        uintptr_t size = page_size << order;
        uintptr_t start = address & -size;
        residency_begin(&residency, start + size);
        if (resident_bytes(&residency, start, start + size) < size || residency.failed) break;
        found = pages;
    }
    return found;
}

static void count_touch(const struct touch_counters *slot, const struct object *object,
                        uintptr_t address, uint64_t weight, uint64_t bytes) {
    struct touch_record *record = slot->record;
    record->lowest_address = smaller(record->lowest_address, address);
    record->highest_address = larger(record->highest_address, address);
    record->lowest_offset = smaller(record->lowest_offset, address - object->base);
    record->highest_offset = larger(record->highest_offset, address - object->base);
    record->faults += weight;
    record->bytes += bytes;
    slot->counters->columns[COLUMN_FAULTS] += weight;
    slot->counters->columns[COLUMN_BYTES] += bytes;
    slot->counters->columns[COLUMN_SAMPLES]++;
    if (object->is_followed) FETCH_ADD(object->origin->record->watched_bytes, bytes);
}

static uint8_t node_of(uintptr_t address) {
    int node = os_numa_node(address);
    if (node == OS_NUMA_REFUSED &&
        !__atomic_exchange_n(&faults.has_explained_nodes, true, __ATOMIC_RELAXED))
        cairn_note(CAIRN_REMARK, "the NUMA nodes of pages are unknown, since move_pages and "
                                 "get_mempolicy are refused; give a container --cap-add SYS_NICE");
    return node >= 0 && node < NUMA_NODE_UNKNOWN ? (uint8_t)node : NUMA_NODE_UNKNOWN;
}

/* Returns the pages that it counted. */
static uint64_t record_touch(struct thread_touches *touches,
                             const struct cairn_perf_sample *sample) {
    /* First, as the walk tells how far down the thread's stack reaches. */
    cairn_context path = cairn_perf_path(sample);
    struct object object = owner_of(sample->address, sample->instruction);
    size_t page_size = os_page_size();
    struct address_range pages = {page_floor(sample->address), page_size};
    if (sample->weight == 1) pages = pages_brought_in(&object, sample->address);
    uint64_t fresh = pages_mark(pages.start / page_size, pages.size / page_size);
    /* The allocator gives pages back unseen, and its first access to one is a write. */
    if (!fresh && object.origin && object.origin->record->kind == OBJECT_ALLOCATOR) fresh = 1;
    if (!fresh) return 0;
    const struct touch_counters *slot =
        object.origin ? counters_for(touches, object.origin,
                                     (struct touch_record){.origin = object.origin->id,
                                                           .node = path,
                                                           .thread = this_thread.thread->record_id,
                                                           .cpu = sample->cpu,
                                                           .numa_node = node_of(sample->address)})
                      : NULL;
    if (!slot) {
        sample_dropped(faults.group);
        return 0;
    }
    count_touch(slot, &object, sample->address, sample->weight, fresh * sample->weight * page_size);
    if (object.picture) picture_paint(object.picture, pages, sample->weight, slot->record);
    return fresh * sample->weight;
}

void faults_record(const struct cairn_perf_event *event, const struct cairn_perf_sample *sample) {
    (void)event;
    if (sample->is_cairns || sample->address >> ARCH_ADDRESS_BITS) return;
    struct thread_touches *touches = own_touches();
    if (!touches) {
        sample_dropped(faults.group);
        return;
    }
    touches->pages_since_tick += record_touch(touches, sample);
    if (touches->pages_since_tick < PAGES_BETWEEN_TICKS) return;
    touches->pages_since_tick = 0;
    resident_tick(0);
}
