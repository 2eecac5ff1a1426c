/* walker.h: from a frame's registers to its call path, reusing the last walk.
 *
 * A walk is a function of ip, sp, fp, the rules and the words that it loads. So once a walk reaches
 * a frame in the same state as one of the last walk, and every word that mattered from there out is
 * unchanged, the rest of its path is the same. Those words are checked from the inside out, so no
 * check reads what a full walk would not have. Context: one thread context. */
#pragma once
#include "cairn/source.h"
#include "runtime/unwind/frames.h"
#include "runtime/unwind/stack.h"

struct check {
    const uintptr_t *word;
    uintptr_t value;
};

struct kept_frame {
    struct frame_state state;
    cairn_context context;
    uint32_t frame;
    uint32_t check_count; /* for this frame and all outside it */
    bool fp_matters;      /* some rule out there uses it before any restores it */
};

/* A frame of the walk under way, with the addresses that stepping out of it loaded, or 0. */
struct fresh_frame {
    struct frame_state state;
    uintptr_t cfa_word, return_word, fp_word;
    uint32_t frame;
    bool uses_fp;
};

struct cached_rule {
    uintptr_t ip;
    uint32_t frame;
    struct rule rule;
};

struct walker {
    /* kept[1] is the last walk's outermost frame, and kept[depth] its innermost. kept[0] stands
     * for the root. */
    struct kept_frame *kept;
    struct check *checks; /* outermost first */
    uint32_t depth;
    bool is_reusable;
    struct fresh_frame *fresh; /* innermost first */
    uint32_t fresh_count;
    uint32_t capacity; /* in frames, of all three arrays */

    struct cached_rule *rules;
    uint32_t rule_shift, rule_misses;
    struct stack stack;

    uintptr_t signal_sp; /* of the innermost signal frame that the last walk crossed, or 0 */
    struct registers registers[2];
    struct cfi_machine machine;
};

void walker_start(void);
void walker_move_to_this_thread(struct walker *walker);
void walker_forget(struct walker *walker);

/* `caller` is a frame of the calling thread, stopped at a call. */
cairn_context walk_from_call(struct walker *walker, const struct frame_state *caller);
/* `context` is a signal handler's. If *leaf_frame is not 0, it goes on the end of the result. */
cairn_context walk_from_signal(struct walker *walker, const void *context, uint32_t *leaf_frame);
