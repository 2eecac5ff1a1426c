/* walker.h: stack unwinding, from a frame's registers to its calling context.
 *
 * The fast walk tracks only ip, sp and fp, and steps by one cached rule for each return address.
 * A stack that needs more takes the slow walk (slow_walk.c).
 *
 * The fast walk also keeps the last walk's frames, with the stack words that their path depended
 * on. Once it reaches a kept frame with the same registers, and those words are unchanged from
 * there outwards, the rest of the path is the same and it stops. The words are compared from the
 * inside out, so nothing is read that a full walk would not read. Context: one thread context. */
#pragma once
#include "cairn/source.h"
#include "runtime/unwind/frames.h"
#include "runtime/unwind/stack.h"

struct stack_word {
    const uintptr_t *address;
    uintptr_t value;
};

struct kept_frame {
    struct frame_state state;
    cairn_context context;
    uint32_t frame;
    uint32_t word_count; /* for this frame and all outside it */
    bool fp_matters;     /* an outer frame is found from this value of fp */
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
    struct stack_word *words; /* outermost first */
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
/* Drops the last walk and the cached rules, for when code has been loaded or unloaded. */
void walker_forget(struct walker *walker);

/* `caller` is a frame of the calling thread, stopped at a call. */
cairn_context walk_from_call(struct walker *walker, const struct frame_state *caller);
/* `context` is a signal handler's. If *leaf_frame is not 0, it goes on the end of the result. */
cairn_context walk_from_signal(struct walker *walker, const void *context, uint32_t *leaf_frame);
