#include "runtime/sources/heap/lifetimes/lifetimes.h"

#include "runtime/base/arena.h"
#include "runtime/base/state.h"
#include "runtime/core/samples.h"
#include "runtime/profile/storage.h"
#include "runtime/sources/heap/lifetimes/replacement.h"
#include "runtime/sources/heap/lifetimes/schedule.h"
#include "runtime/sources/heap/lifetimes/timers.h"
#include "runtime/sources/heap/sampling.h"

enum { FIRST_INDEX_BITS = 6 };

struct lifetimes_context {
    struct thread_clock *clock;
    uint64_t refilled;
    struct timed_blocks_record **index; /* a hash table of this context's records */
    size_t index_size, record_count;
    struct replacement_memory replacements;
};

static struct table records = TABLE(TABLE_TIMED_BLOCKS, 32);

void lifetimes_start(void) {
#define AS_METRIC(id, name, description, unit_name, own_flags) \
    {name, description, .unit = CAIRN_##unit_name, .flags = METRIC_UNKNOWN | (own_flags)},
    static const struct cairn_metric metrics[] = {LIFETIME_METRICS(AS_METRIC)};
    schedule_start();
    cairn_group group = group_declare("MEMLEAK", NULL, TAG_SIZE_CLASS, SIZE_CLASSES);
    for (size_t column = 0; column < COUNT_OF(metrics); column++) {
        struct cairn_metric metric = metrics[column];
        if (!sampling_is_on()) metric.flags |= METRIC_FROM_LIFETIMES;
        group_add_metric(group, &metric,
                         (struct metric_record){.kind = METRIC_STORED, .column = (uint8_t)column});
    }
}

void lifetimes_renew(struct thread_context *tc) {
    struct allocation_clock *own = heap_clock(tc);
    struct thread_clock *clock = own->context ? own->context->clock : NULL;
    own->drawn = 0;
    if (!clock || !clock->timers) return;
    clock->end = own->now;
    STORE_RELEASE(clock->now, &clock->end);
    own->context->clock = NULL;
}

static struct lifetimes_context *context_of(struct thread_context *tc) {
    struct allocation_clock *own = heap_clock(tc);
    if (!own->context) own->context = arena_allocate(sizeof *own->context);
    return own->context;
}

void lifetimes_draw(struct thread_context *tc, site_id site, uint64_t size,
                    struct cached_stack *stack) {
    if (sampling_is_on()) return;
    uint64_t ordinal = site_counters_own(&tc->site_table, site)->columns[ALLOC_COUNT];
    unsigned known = stack ? stack->level : 0;
    unsigned level = (unsigned)larger(schedule_level(ordinal, size), known);
    heap_clock(tc)->drawn = schedule_draws(site, ordinal, known, level) ? level + 1 : 0;
    if (stack) stack->countdown = schedule_distance(site, ordinal, size, &stack->level);
}

struct block lifetimes_begin(struct thread_context *tc, struct block block) {
    struct allocation_clock *own = heap_clock(tc);
    unsigned level = own->drawn - 1;
    own->drawn = 0;
    /* A signal context's clock would stand still while its thread went on allocating. */
    if (!block.site || block.is_ignored || tc != &this_thread.thread->tc) return block;
    struct lifetimes_context *context = context_of(tc);
    if (!context) return block;
    const struct site_counters *counters = site_counters_own(&tc->site_table, block.site);
    uint64_t ordinal = counters->columns[ALLOC_COUNT];
    uint64_t alive = ordinal + 1 - smaller(counters->columns[FREED_COUNT], ordinal);
    schedule_spend(block.site, ordinal, block.size);
    if (own->now - context->refilled >= SCHEDULE_REFILL_INTERVAL) {
        context->refilled = own->now;
        schedule_refill();
    }
    unsigned needed = (unsigned)larger(level, schedule_level_for_timer(alive));
    if (!schedule_draws(block.site, ordinal, level, needed)) return block;

    if (!context->clock && (context->clock = arena_allocate(sizeof *context->clock)))
        context->clock->now = &own->now;
    uint32_t number = context->clock ? timer_take() : 0;
    if (!number) return block;
    context->clock->timers++;
    struct timer *timer = timer_at(number);
    STORE_RELAXED(timer->site, block.site);
    timer->birth = own->now + 1;
    timer->clock = context->clock;
    timer->counters = counters;
    timer->ordinal = (uint32_t)ordinal;
    timer->alive = (uint16_t)smaller(alive, UINT16_MAX);
    timer->level = (uint8_t)needed;
    return block_with_timer(block, number);
}

static struct timed_blocks_record **slot_for(const struct lifetimes_context *context,
                                             const struct timed_blocks_record *key) {
    uint64_t hash = hash_word(hash_word((uint64_t)key->site << 32 | key->freed_at) + key->lifetime +
                              ((uint64_t)key->replaced_at << 8));
    for (size_t i = hash >> 32;; i++) {
        struct timed_blocks_record **slot = &context->index[i & (context->index_size - 1)];
        const struct timed_blocks_record *record = *slot;
        if (!record ||
            (record->site == key->site && record->freed_at == key->freed_at &&
             record->replaced_at == key->replaced_at && record->lifetime == key->lifetime &&
             record->is_temporary == key->is_temporary && record->replacement == key->replacement))
            return slot;
    }
}

static bool grow_index(struct lifetimes_context *context) {
    struct timed_blocks_record **old = context->index;
    size_t old_size = context->index_size;
    size_t size = larger(4 * old_size, 1 << FIRST_INDEX_BITS);
    struct timed_blocks_record **index = arena_allocate(size * sizeof(void *));
    if (!index) return false;
    context->index = index;
    context->index_size = size;
    for (size_t i = 0; i < old_size; i++)
        if (old[i]) *slot_for(context, old[i]) = old[i];
    os_discard(old, old_size * sizeof(void *));
    return true;
}

/* NULL if there is no room, which leaves the site with one sample fewer. */
static struct timed_blocks_record *record_for(struct lifetimes_context *context,
                                              struct timed_blocks_record key) {
    if (2 * context->record_count >= context->index_size && !grow_index(context)) return NULL;
    struct timed_blocks_record **slot = slot_for(context, &key);
    uint32_t id;
    if (*slot || !(*slot = table_append(&records, &id))) return *slot;
    context->record_count++;
    uint32_t site = key.site;
    key.site = 0;
    **slot = key;
    STORE_RELEASE((*slot)->site, site);
    return *slot;
}

static void add_sample(struct lifetimes_context *context, struct block block,
                       cairn_context freed_at, struct successor successor) {
    const struct timer *timer = timer_at(block_timer(block));
    uint64_t now = LOAD_RELAXED(*LOAD_ACQUIRE(timer->clock->now));
    if (timer->clock == context->clock) context->clock->timers--;
    struct timed_blocks_record *record = record_for(
        context, (struct timed_blocks_record){
                     .site = site_in_file(block.site),
                     .freed_at = freed_at,
                     .replaced_at = successor.path,
                     .lifetime = (uint8_t)lifetime_class(now - smaller(now, timer->birth)),
                     .replacement = (uint8_t)successor.kind,
                     .is_temporary = now == timer->birth && timer->clock == context->clock});
    if (!record) return;
    if (record->lifetime < SHORT_LIFETIME_CLASSES) {
        uint32_t born =
            (uint32_t)LOAD_RELAXED(timer->counters->columns[ALLOC_COUNT]) - timer->ordinal;
        record->most_alive = (uint16_t)larger(record->most_alive, timer->alive);
        record->most_born = (uint16_t)larger(record->most_born, smaller(born, UINT16_MAX));
    }
    record->largest = larger(record->largest, larger(block.size, successor.size));
    record->bytes += block.size << timer->level;
    record->new_bytes += successor.size << timer->level;
    record->count += (uint64_t)1 << timer->level;
    record->samples += record->samples < UINT32_MAX;
}

static struct block without_timer(struct block block) {
    timer_give_back(block_timer(block));
    return (struct block){.size = block.size, .site = block.site};
}

static cairn_context path_of_free(struct thread_context *tc, const struct frame_state *caller) {
    /* The loader frees while it takes a library away, when its list is not fit to be read. */
    if (!caller || range_holds(heap.loader, caller->ip)) return CAIRN_ROOT;
    cairn_context path = this_thread.thread->logical_depth ? sample_path(tc, caller)
                                                           : walk_from_call(&tc->walker, caller);
    return path == CAIRN_NO_CONTEXT ? CAIRN_ROOT : path;
}

struct block lifetimes_free(struct thread_context *tc, struct block block,
                            const struct frame_state *caller) {
    struct lifetimes_context *context = site_is_inherited(block.site) ? NULL : context_of(tc);
    if (!context) return without_timer(block);
    const struct timer *timer = timer_at(block_timer(block));
    uint64_t birth = timer->clock == context->clock ? timer->birth : 0;
    cairn_context freed_at = path_of_free(tc, caller);
    struct successor successor = {0};
    if (freed_at && birth != heap_clock(tc)->now)
        successor = replacement_find(tc, &context->replacements, block, birth, freed_at);
    add_sample(context, block, freed_at, successor);
    return without_timer(block);
}

struct block lifetimes_resize(struct thread_context *tc, struct block block, site_id new_site,
                              uint64_t new_size) {
    struct lifetimes_context *context = site_is_inherited(block.site) ? NULL : context_of(tc);
    if (!context) return without_timer(block);
    cairn_context path = new_site ? site_at(new_site)->node : CAIRN_ROOT;
    add_sample(context, block, path,
               path && new_size > block.size
                   ? (struct successor){REPLACED_BY_REALLOC, path, new_size}
                   : (struct successor){0});
    return without_timer(block);
}
