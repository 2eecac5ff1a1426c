/* emitter.c: tells another ITT collector of the malloc heap, by playing the static library's part.
 * The heap's observers run as cairn's own calls, so what the collector allocates in them is neither
 * counted nor reported. */
#include "format/itt.h"
#include "runtime/base/arena.h"
#include "runtime/base/settings.h"
#include "runtime/core/guard.h"
#include "runtime/os/libraries.h"
#include "runtime/profile/storage.h"
#include "runtime/sources/heap/heap.h"
#include "runtime/sources/itt/itt.h"
#include "runtime/sources/itt/protocol.h"
#include "runtime/util/text.h"

#define EMITTER_EVENT "ITT_EMITTER"
#define LOADER_EVENT "ITT_LOADER"

static struct {
    void *(*function_create)(const char *name, const char *domain);
    void (*allocate_begin)(void *function, size_t size, int is_zeroed);
    void (*allocate_end)(void *function, void **block, size_t size, int is_zeroed);
    void (*free_begin)(void *function, void *block);
    void (*free_end)(void *function, void *block);
    void (*reallocate_begin)(void *function, void *block, size_t size, int is_zeroed);
    void (*reallocate_end)(void *function, void *block, void **result, size_t size, int is_zeroed);
} calls;

#define ENTRY_WITH(name, suffix) \
    { "__itt_heap_" #name suffix, (void **)&calls.name, NULL, NULL, ITT_GROUP_HEAP }
#define ENTRY(name) ENTRY_WITH(name, "")
static struct itt_entry table[] = {
    ENTRY_WITH(function_create, OS_NARROW_SUFFIX),
    ENTRY(allocate_begin),
    ENTRY(allocate_end),
    ENTRY(free_begin),
    ENTRY(free_end),
    ENTRY(reallocate_begin),
    ENTRY(reallocate_end),
    {0},
};

static struct itt_global global = {
    .magic = {0xED, 0xAB, 0xAB, 0xEC, 0x0D, 0xEE, 0xDA, 0x30},
    .major = 3,
    .has_mutex = 1,
    .table = table,
};

static enum { WAITING, EMITTING, STOPPED } state;
static void *function;
static struct address_range collector_extent;

/* From before the collector could be loaded, when there is one thread. */
static struct {
    struct heap_event *events;
    size_t count, capacity;
} early;

static void emit_begin(const struct heap_event *event) {
    if (event->kind == HEAP_ALLOCATE && calls.allocate_begin)
        calls.allocate_begin(function, event->size, event->is_zeroed);
    if (event->kind == HEAP_RESIZE && calls.reallocate_begin)
        calls.reallocate_begin(function, event->block, event->size, event->is_zeroed);
    if (event->kind == HEAP_RELEASE && calls.free_begin) calls.free_begin(function, event->block);
}

static void emit_end(const struct heap_event *event) {
    void *result = event->result;
    if (event->kind == HEAP_ALLOCATE && calls.allocate_end)
        calls.allocate_end(function, &result, event->size, event->is_zeroed);
    if (event->kind == HEAP_RESIZE && calls.reallocate_end)
        calls.reallocate_end(function, event->block, &result, event->size, event->is_zeroed);
    if (event->kind == HEAP_RELEASE && calls.free_end) calls.free_end(function, event->block);
}

/* The collector also runs where cairn did not call it: in its own threads and exit handlers, and
 * perhaps under its own lock. The C library frees some of its memory for it, such as its threads'
 * variables. */
NOINLINE static bool is_collectors_own(const struct heap_event *event) {
    if (event->kind == HEAP_RELEASE && heap_sees_every_block() &&
        !blocks_find((uintptr_t)event->block).site)
        return true;
    struct walker *walker = &guard_context()->walker;
    walk_from_call(walker, event->caller);
    for (uint32_t i = 1; i <= walker->depth; i++)
        if (range_holds(collector_extent, walker->kept[i].state.ip)) return true;
    return false;
}

static void keep_for_later(const struct heap_event *event) {
    void *events = arena_make_room(early.events, early.count, &early.capacity, sizeof *event);
    if (!events) return;
    early.events = events;
    early.events[early.count++] = *event;
}

static void before(const struct heap_event *event) {
    bool *has_begun = cairn_thread_data(&itt_emitter_source);
    if (!has_begun) return;
    *has_begun = LOAD_ACQUIRE(state) == EMITTING && !is_collectors_own(event);
    if (*has_begun) emit_begin(event);
}

static void after(const struct heap_event *event) {
    const bool *has_begun = cairn_thread_data(&itt_emitter_source);
    if (LOAD_RELAXED(state) == WAITING) keep_for_later(event);
    if (has_begun && *has_begun) emit_end(event);
}

static void warn(const char *why) {
    char buffer[512];
    struct text warning = text_in(buffer, sizeof buffer);
    text_add(&warning, "the ITT collector got no events: ");
    text_add_bytes(&warning, why, strnlen(why, 400));
    text_add(&warning, "; correct " SETTING_ITT_COLLECTOR);
    storage_note(NOTE_WARNING, buffer);
}

/* Returns why not, or NULL. */
static const char *connect_to(const char *path) {
    const char *failure = NULL;
    if (!(global.collector = os_library_open(path, &failure))) return failure;
    itt_handshake *handshake = os_library_symbol(global.collector, ITT_HANDSHAKE);
    uintptr_t code = (uintptr_t)handshake;
    if (os_module_at(code) == os_module_at((uintptr_t)connect_to)) return "it is cairn itself";
    os_mutex_start(&global.mutex);
    if (handshake) handshake(&global, ITT_ALL_GROUPS);
    bool takes_any = false;
    for (const struct itt_entry *entry = table; entry->name; entry++) {
        if (!handshake) *entry->slot = os_library_symbol(global.collector, entry->name);
        if (!code) code = (uintptr_t)*entry->slot;
        takes_any |= *entry->slot != NULL;
    }
    global.is_initialized = 1;
    collector_extent = os_module_extent(code);
    if (calls.function_create) function = calls.function_create("CRT", "Memory");
    return takes_any ? NULL : "it takes no heap events";
}

static void load(bool forked) {
    if (forked) return;
    STORE_RELEASE(state, STOPPED); /* any thread that allocates meanwhile is the collector's */
    const char *failure = connect_to(setting(SETTING_ITT_COLLECTOR));
    if (failure) warn(failure);
    for (size_t i = 0; !failure && i < early.count; i++) {
        emit_begin(&early.events[i]);
        emit_end(&early.events[i]);
    }
    STORE_RELEASE(state, failure ? STOPPED : EMITTING);
}

/* This comes after the program's exit handlers and destructors, and before the collector's. */
__attribute__((destructor)) static void stop(void) {
    if (LOAD_ACQUIRE(state) != EMITTING) return;
    STORE_RELEASE(state, STOPPED);
    if (!cairn_enter()) return;
    itt_finalizer *finalizer = os_library_symbol(global.collector, "__itt_api_fini");
    if (finalizer) finalizer(&global);
    cairn_leave();
}

static const char *implies(const char *event) {
    (void)event;
    return setting(SETTING_ITT_COLLECTOR) ? "MEMLEAK," EMITTER_EVENT "," LOADER_EVENT : NULL;
}

static bool is_wanted(const char *event, const char *own) {
    return strcmp(event, own) == 0 && setting(SETTING_ITT_COLLECTOR);
}

static bool claim_emitter(const char *event, const char *period) {
    (void)period;
    return is_wanted(event, EMITTER_EVENT);
}

static bool claim_loader(const char *event, const char *period) {
    (void)period;
    return is_wanted(event, LOADER_EVENT);
}

static void observe(bool forked) {
    static struct heap_observer observer = {.before = before, .after = after};
    if (forked) early = (__typeof__(early)){0};
    heap_observe(&observer);
}

const struct cairn_source itt_emitter_source = {
    .version = CAIRN_SOURCE_VERSION,
    .flags = CAIRN_SOURCE_EARLY,
    .thread_data_size = sizeof(bool),
    .claim = claim_emitter,
    .implies = implies,
    .process_start = observe,
};

const struct cairn_source itt_loader_source = {
    .version = CAIRN_SOURCE_VERSION, .claim = claim_loader, .process_start = load};
