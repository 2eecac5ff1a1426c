#include "runtime/sources/mmap/mappings.h"

#include "runtime/base/counters.h"
#include "runtime/base/lock.h"
#include "runtime/core/control.h"
#include "runtime/core/guard.h"
#include "runtime/core/process.h"
#include "runtime/core/samples.h"
#include "runtime/sources/mmap/ranges.h"
#include "runtime/sources/watch.h"

static struct {
    struct ranges ranges;
    uint32_t version;    /* odd during a change */
    uint32_t generation; /* rises in a forked child */
    uint32_t pid;
    uint64_t serial; /* of the next mapping */
    cairn_group group;
    bool is_unhooked;
    struct address_range allocator;
    struct mappings_observer observer;
} map;

/* Under the lock. Only a fork in the middle of another thread's change leaves the version odd. */
static void forget_if_torn(void) {
    if (!(map.version & 1)) return;
    map.ranges = (struct ranges){0};
    map.version++;
}

static void begin_change(void) {
    forget_if_torn();
    STORE_RELAXED(map.version, map.version + 1);
    __atomic_thread_fence(__ATOMIC_RELEASE);
}

static void end_change(bool fine) {
    STORE_RELEASE(map.version, map.version + 1);
    if (fine) return;
    if (map.group && !map.observer.mapped)
        sample_dropped(map.group);
    else
        counter_add(COUNTER_DROPPED_NO_MEMORY, 1); /* which marks every metric */
}

static void count_unmapped(void *context, const struct range_node *from, size_t size) {
    struct thread_context *tc = context;
    struct site_counters *counters =
        tc && from->site ? site_counters_for(&tc->site_table, from->site) : NULL;
    if (counters) counters->columns[MAPPINGS_UNMAPPED] += size;
}

struct change {
    struct thread_context *tc;
    struct range_node added;
};

static void apply(void *argument) {
    struct change *change = argument;
    begin_change();
    bool fine = ranges_cut(&map.ranges, change->added.range, count_unmapped, change->tc);
    change->added.serial = map.serial;
    STORE_RELAXED(map.serial, map.serial + 1);
    if (change->added.generation) fine &= ranges_add(&map.ranges, &change->added);
    end_change(fine);
}

struct removal {
    struct thread_context *tc;
    struct address_range range;
    uint64_t ticket;
};

/* The call ran without the lock, since another library's patch on it may take locks of its own. So
 * what was mapped after the ticket stays. */
static void remove_older(void *argument) {
    const struct removal *removal = argument;
    uintptr_t end = range_end(removal->range);
    const struct range_node *node;
    bool fine = true;
    begin_change();
    for (uintptr_t at = removal->range.start;
         at < end && (node = ranges_from(&map.ranges, at)) && node->range.start < end;) {
        uintptr_t from = at;
        at = smaller(range_end(node->range), end);
        if (node->serial < removal->ticket)
            fine &= ranges_cut(&map.ranges, (struct address_range){from, at - from}, count_unmapped,
                               removal->tc);
    }
    end_change(fine);
}

static void count(struct thread_context *tc, struct range_node *node) {
    node->site = site_for(&tc->site_table, node->context, map.group, 0);
    if (!node->site) {
        sample_dropped(map.group);
        return;
    }
    struct site_counters *counters = site_counters_own(&tc->site_table, node->site);
    counters->columns[MAPPINGS_MAPPED] += node->range.size;
    counters->columns[MAPPINGS_CALLS]++;
}

static void on_mapped(struct address_range range, bool is_file, const struct frame_state *caller) {
    bool is_allocators = range_holds(map.allocator, caller->ip);
    bool is_cairns =
        guard_is_inside(this_thread.guard_word) && this_thread.guard_word & GUARD_OWN_CALLS;
    bool is_programs = !is_allocators && !is_cairns;
    struct change change = {
        .tc = guard_enter_either(caller->sp),
        .added = {range, CAIRN_NO_CONTEXT, .is_file = is_file, .is_allocators = is_allocators}};
    if (is_programs || is_allocators) change.added.generation = map.generation;
    if (is_programs && change.tc && !control_is_paused()) {
        change.added.context = sample_path(change.tc, caller);
        if (map.group) count(change.tc, &change.added);
    }
    run_locked(apply, &change);
    if (!change.tc) return;
    if (is_programs && map.observer.mapped)
        map.observer.mapped(&(struct program_mapping){range, change.added.context, is_file});
    guard_leave(change.tc);
}

static uint64_t before_unmap(struct address_range range) {
    bool is_observed = map.observer.before_unmap && !process_is_unstarted_child();
    struct thread_context *tc = is_observed ? guard_enter_either(ARCH_CALLER().sp) : NULL;
    if (tc) {
        map.observer.before_unmap(range);
        guard_leave(tc);
    }
    return LOAD_RELAXED(map.serial);
}

static void on_unmapped(struct address_range range, uint64_t ticket) {
    /* All that an unstarted child has is inherited, so it need not start for this. */
    struct removal removal = {
        process_is_unstarted_child() ? NULL : guard_enter_either(ARCH_CALLER().sp), range, ticket};
    run_locked(remove_older, &removal);
    if (removal.tc) guard_leave(removal.tc);
}

static bool is_file(uintptr_t address) {
    struct program_mapping mapping;
    return mappings_find(address, &mapping) && mapping.is_file;
}

void mappings_start(void) {
    static const struct mapping_watcher watcher = {on_mapped, before_unmap, on_unmapped, is_file};
    if (map.pid == os_process_id()) return;
    map.pid = os_process_id();
    map.group = 0;
    forget_if_torn();
    if (map.generation++) return;
    uintptr_t allocator = (uintptr_t)os_next_function("malloc");
    if (os_module_at(allocator) != os_system_library()) map.allocator = os_module_extent(allocator);
    map.is_unhooked = !watch_mappings(&watcher);
    if (map.is_unhooked)
        cairn_note(CAIRN_WARNING, "mmap could not be hooked, so mappings are missing; allow "
                                  "mprotect on libraries in the security policy");
}

void mappings_observe(const struct mappings_observer *observer) { map.observer = *observer; }

void mappings_count_in(cairn_group group) {
    map.group = group;
    if (map.is_unhooked) group_mark(group, METRIC_INCOMPLETE, true);
}

static struct program_mapping describe(const struct range_node *node) {
    return (struct program_mapping){
        node->range, node->generation == map.generation ? node->context : CAIRN_NO_CONTEXT,
        node->is_file};
}

struct search {
    uintptr_t address;
    struct program_mapping found;
};

static void look_up(void *argument) {
    struct search *search = argument;
    const struct range_node *node = ranges_from(&map.ranges, search->address);
    search->found = node && !node->is_allocators ? describe(node) : (struct program_mapping){0};
}

bool mappings_find(uintptr_t address, struct program_mapping *out) {
    struct search search = {.address = address};
    uint32_t version = LOAD_ACQUIRE(map.version);
    look_up(&search);
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    if (version & 1 || version != LOAD_RELAXED(map.version)) run_locked(look_up, &search);
    *out = search.found;
    return range_holds(out->range, address);
}

void mappings_each(void (*visit)(const struct program_mapping *mapping)) {
    const struct range_node *node;
    for (uintptr_t at = 0; (node = ranges_from(&map.ranges, at)); at = range_end(node->range)) {
        struct program_mapping mapping = describe(node);
        if (!node->is_allocators) visit(&mapping);
    }
}

enum mapping_maker mappings_maker(uintptr_t start, uintptr_t *end) {
    forget_if_torn();
    const struct range_node *node = ranges_from(&map.ranges, start);
    if (!node) return MAKER_UNKNOWN;
    bool is_inside = node->range.start <= start;
    *end = smaller(*end, node->range.start + (is_inside ? node->range.size : 0));
    return !is_inside ? MAKER_UNKNOWN : node->is_allocators ? MAKER_ALLOCATOR : MAKER_PROGRAM;
}
