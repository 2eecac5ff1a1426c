#include "runtime/core/samples.h"

#include "runtime/base/arena.h"
#include "runtime/base/counters.h"
#include "runtime/base/lock.h"
#include "runtime/core/control.h"
#include "runtime/core/guard.h"
#include "runtime/core/trace.h"
#include "runtime/profile/call_tree.h"
#include "runtime/profile/log.h"
#include "runtime/profile/storage.h"
#include "runtime/unwind/validate.h"

/* Past the calls that the walk shares with the origin comes one more frame of the same function,
 * which has moved on to another call. */
static uintptr_t anchor_of(const struct walker *walker, const struct logical_frame *logical) {
    if (!logical->origin) return logical->anchor;
    uint32_t shared = walker->depth;
    for (cairn_context node = logical->origin; shared && walker->kept[shared].context != node;) {
        if (walker->kept[shared].context > node)
            shared--;
        else
            node = call_tree_parent(node);
    }
    return walker->kept[smaller(shared + 1, walker->depth)].state.sp;
}

/* The walk just made, again, with each logical frame before the first function that was called
 * from at or below its anchor. */
static cairn_context with_logical_frames(const struct walker *walker, const struct thread *thread) {
    const struct logical_frame *logical = thread->logical_frames;
    const struct logical_frame *end = logical + thread->logical_depth;
    cairn_context context = walker->kept[0].context;
    uintptr_t anchor = anchor_of(walker, logical);
    for (uint32_t i = 1; i <= walker->depth; i++) {
        while (logical < end && walker->kept[i - 1].state.sp <= anchor) {
            context = call_tree_child(context, logical++->frame);
            if (logical < end) anchor = anchor_of(walker, logical);
        }
        context = call_tree_child(context, walker->kept[i].frame);
    }
    while (logical < end) context = call_tree_child(context, logical++->frame);
    return context;
}

static cairn_context finish_path(const struct thread_context *tc, cairn_context context,
                                 uint32_t leaf_frame) {
    if (UNLIKELY(this_thread.thread->logical_depth) && context != CAIRN_NO_CONTEXT)
        context = with_logical_frames(&tc->walker, this_thread.thread);
    if (leaf_frame) context = call_tree_child(context, leaf_frame);
    if (UNLIKELY(context == call_tree.over_limit)) counter_add(COUNTER_PATHS_OVER_LIMIT, 1);
    return context;
}

cairn_context sample_path(struct thread_context *tc, const struct frame_state *caller) {
    cairn_context path = walk_from_call(&tc->walker, caller);
    if (UNLIKELY(validation_is_on) && path != CAIRN_NO_CONTEXT) validate_walk(&tc->walker, 0, path);
    return finish_path(tc, path, 0);
}

cairn_context cairn_sample(unsigned skip) {
    if (control_is_paused() || !this_thread.thread) return control.paused_context;
    struct frame_state caller = ARCH_CALLER();
    cairn_context context = sample_path(guard_context(), &caller);
    for (; skip && context != call_tree.partial && context != call_tree.over_limit; skip--)
        context = call_tree_parent(context);
    return context;
}

cairn_context cairn_sample_signal(const void *context) {
    if (control_is_paused()) return control.paused_context;
    struct thread_context *tc = guard_context();
    uint32_t leaf_frame = 0;
    cairn_context path = walk_from_signal(&tc->walker, context, &leaf_frame);
    if (UNLIKELY(validation_is_on) && path != CAIRN_NO_CONTEXT) {
        struct registers *interrupted = &tc->walker.registers[0];
        os_registers_of_signal(context, interrupted);
        validate_walk(&tc->walker, interrupted->ip,
                      leaf_frame ? call_tree_child(path, leaf_frame) : path);
    }
    path = finish_path(tc, path, leaf_frame);
    trace_add(TRACE_SAMPLE, path);
    return path;
}

void sample_dropped(cairn_group group) {
    group_mark(group, METRIC_INCOMPLETE, true);
    if (group) counter_add(COUNTER_DROPS_MARKED, 1);
    counter_add(storage_drop_reason(), 1);
}

/* A site's value at the peak is worked out lazily, so it is saved before its counters change. */
static void save_values_at_peak(const struct metric_group *group, uint64_t *columns) {
    uint64_t peak = (uint64_t)LOAD_RELAXED(group->record->peak);
    uint64_t *stamp = NULL;
    for (uint32_t i = 0; peak && i < group->metric_count; i++) {
        const struct metric_record *metric = group->metrics[i];
        if (metric->kind != METRIC_AT_PEAK || columns[metric->stamp_column] == peak) continue;
        columns[metric->column] = columns[metric->plus_column] - columns[metric->minus_column];
        stamp = &columns[metric->stamp_column];
    }
    SIGNAL_FENCE();
    if (stamp) *stamp = peak;
    SIGNAL_FENCE();
}

struct addition {
    struct site_table *site_table;
    cairn_context context;
    cairn_group group;
    uint32_t tag;
    unsigned column;
    uint64_t value;
};

static void add(void *argument) {
    const struct addition *addition = argument;
    const struct metric_group *group = group_at(addition->group);
    unsigned column = addition->column;
    site_id site =
        site_for(addition->site_table, addition->context, addition->group, addition->tag);
    if (!site) {
        /* A sample that fills several columns is still only one. */
        if (!group->sample_columns || group->sample_columns >> column & 1)
            sample_dropped(addition->group);
        else
            group_mark(addition->group, METRIC_INCOMPLETE, true);
        return;
    }
    uint64_t *columns = site_counters_own(addition->site_table, site)->columns;
    save_values_at_peak(group, columns);
    uint64_t flip = group->combine[column] == COMBINE_MIN ? UINT64_MAX : 0;
    if (group->update[column])
        columns[column] = group->update[column](columns[column] ^ flip, addition->value) ^ flip;
    else if (group->combine[column] == COMBINE_SUM)
        columns[column] += addition->value;
    else
        columns[column] = larger(columns[column], addition->value ^ flip);
}

void sample_add(struct thread_context *tc, cairn_context context, cairn_group group, uint32_t tag,
                unsigned column, uint64_t value) {
    if (!group || group >= MAX_GROUPS || column >= SITE_COLUMNS ||
        tag >= group_at(group)->tag_count || context == control.paused_context)
        return;
    struct addition addition = {&tc->site_table, context, group, tag, column, value};
    if (!group_at(group)->update[column]) {
        add(&addition);
        return;
    }
    /* Readers cannot call the function to join threads' site counters, so there is only one. */
    addition.site_table = group_at(group)->shared;
    run_locked(add, &addition);
}

void cairn_add(cairn_context context, cairn_group group, unsigned column, uint64_t value) {
    /* A forked child's `process_start` comes before its thread has any state. */
    if (this_thread.thread) sample_add(guard_context(), context, group, 0, column, value);
}

cairn_context cairn_extend(cairn_context context, cairn_frame frame) {
    if (context == control.paused_context) return context;
    return frame < CALL_TREE_FIRST_SITE_KEY ? call_tree_child(context, frame) : CAIRN_NO_CONTEXT;
}

/* Nodes know only their parents, so the path is collected in pieces, outermost first. */
cairn_context cairn_graft(cairn_context under, cairn_context path) {
    if (under == control.paused_context) return under;
    if (path == CAIRN_NO_CONTEXT || path == control.paused_context) return path;
    for (cairn_context copied = CAIRN_ROOT; copied != path;) {
        cairn_context ring[64];
        size_t count = 0;
        for (cairn_context node = path; node != copied; node = call_tree_parent(node))
            ring[count++ % COUNT_OF(ring)] = node;
        for (size_t i = 1; i <= smaller(count, COUNT_OF(ring)); i++) {
            copied = ring[(count - i) % COUNT_OF(ring)];
            under = call_tree_child(under, call_tree_frame(copied));
        }
    }
    return under;
}

static bool push_frame(struct logical_frame logical) {
    cairn_frame frame = logical.frame;
    struct thread *thread = this_thread.thread;
    if (!thread->logical_frames)
        thread->logical_frames =
            arena_allocate(MAX_LOGICAL_FRAMES * sizeof *thread->logical_frames);
    if (!frame || frame >= CALL_TREE_FIRST_SITE_KEY || !thread->logical_frames ||
        thread->logical_depth == MAX_LOGICAL_FRAMES)
        return false;
    thread->logical_frames[thread->logical_depth] = logical;
    SIGNAL_FENCE();
    thread->logical_depth++;
    thread->tc.guard_on_leaving = GUARD_IDLE; /* the fast path knows only physical frames */
    return true;
}

bool cairn_push_frame(cairn_frame frame, const void *anchor) {
    return push_frame((struct logical_frame){.anchor = (uintptr_t)anchor, .frame = frame});
}

bool sample_push_frame_from(struct thread_context *tc, cairn_frame frame,
                            const struct frame_state *caller) {
    cairn_context origin = walk_from_call(&tc->walker, caller);
    return push_frame(
        (struct logical_frame){.anchor = caller->sp,
                               .origin = origin == CAIRN_NO_CONTEXT ? CAIRN_ROOT : origin,
                               .frame = frame});
}

void cairn_pop_frame(void) {
    if (this_thread.thread->logical_depth) this_thread.thread->logical_depth--;
}

void *cairn_allocate(size_t size) { return arena_allocate(size); }

void cairn_note(enum cairn_note_level level, const char *text) {
    if (!storage_process()) return;
    if (level == CAIRN_DEBUG)
        log_always("source", "%s", text);
    else
        storage_note((enum note_level)level, text);
}
