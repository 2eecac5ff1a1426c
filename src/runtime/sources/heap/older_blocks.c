#include "runtime/sources/heap/older_blocks.h"

#include "format/records/timeline.h"
#include "runtime/base/counters.h"
#include "runtime/base/lock.h"
#include "runtime/base/state.h"
#include "runtime/profile/storage.h"
#include "runtime/sources/heap/heap.h"

/* The history gets a point for every so many bytes. Most forked children are soon gone, and need
 * none. */
enum { BYTES_PER_POINT = 256, SHORTEST_HISTORY_NS = 100000000 };

bool older_are_unrecorded;

static struct table records = TABLE(TABLE_OLDER_FREES, 1);
static struct older_frees_record *record;
static struct series series;
static size_t (*usable_size)(void *block);

void older_start(void) {
    record = NULL;
    older_are_unrecorded = os_runtime_came_late();
    if (!older_are_unrecorded) return;
    os_module allocator = os_module_at(heap.allocator.start);
    usable_size = allocator ? os_module_function(allocator, "malloc_usable_size") : NULL;
    if (!usable_size)
        storage_note(NOTE_WARNING,
                     "the allocator has no malloc_usable_size, so frees of older blocks "
                     "are not counted, and a full cache may seem to grow; use cairn run");
}

NOINLINE void older_add_mark(uintptr_t address) {
    if (!address || LOAD_ACQUIRE(fork_page.phase) != PHASE_RECORDING) return;
    uint32_t *entry = blocks_entry_at(older_key_of(address));
    if (!entry) entry = blocks_make_entry(older_key_of(address));
    if (entry) __atomic_fetch_or(entry, older_bit_of(address), __ATOMIC_RELAXED);
}

struct block older_find(uintptr_t address) {
    /* On the signal context, it may be the allocator passing on a free that was counted already. */
    if (!usable_size || this_thread.guard_word & GUARD_SIGNAL_CONTEXT ||
        older_is_ruled_out(address))
        return (struct block){0};
    return (struct block){.size = usable_size((void *)address)};
}

static void start_history(void *unused) {
    (void)unused;
    struct older_frees_record *made = record ? NULL : table_append(&records, &(uint32_t){0});
    if (!made) return;
    series_start(&series, &made->bytes, heap.group);
    STORE_RELEASE(record, made);
}

void older_count_free(uint64_t size, uint64_t count, uint64_t bytes) {
    counter_add(COUNTER_OLDER_FREES, count);
    counter_add(COUNTER_OLDER_FREED_BYTES, bytes);
    int64_t total = (int64_t)counter_value(COUNTER_OLDER_FREED_BYTES);
    bool needs_point = (uint64_t)total % BYTES_PER_POINT < bytes;
    uint64_t now = needs_point ? storage_time_ns() : 0;
    if (!LOAD_ACQUIRE(record) && now >= SHORTEST_HISTORY_NS) run_locked(start_history, NULL);
    if (!LOAD_ACQUIRE(record)) return;
    FETCH_ADD(record->class_bytes[size_class(size)], bytes);
    if (needs_point) series_add(&series, now, total, &total);
}
