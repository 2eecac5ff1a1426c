#include "runtime/unwind/walker.h"

#include <string.h>

#include "runtime/base/arena.h"
#include "runtime/base/counters.h"
#include "runtime/base/settings.h"
#include "runtime/profile/call_tree.h"
#include "runtime/unwind/steps.h"

enum {
    FIRST_CAPACITY = 32,
    WORDS_PER_FRAME = 3,
    DEFAULT_DEPTH_LIMIT = 1 << 20,
    FIRST_RULE_BITS = 7,
    MAX_RULE_BITS = 15
};

static uint32_t depth_limit;

void walker_start(void) {
    depth_limit = (uint32_t)setting_number(SETTING_MAX_DEPTH, DEFAULT_DEPTH_LIMIT, 1, 1 << 26);
}

static size_t rule_count(const struct walker *walker) {
    return walker->rules ? (size_t)1 << (64 - walker->rule_shift) : 0;
}

void walker_move_to_this_thread(struct walker *walker) {
    walker->is_reusable = false;
    stack_move_to_this_thread(&walker->stack);
}

void walker_forget(struct walker *walker) {
    walker->is_reusable = false;
    walker->rule_misses = 0;
    for (size_t i = 0; i < rule_count(walker); i++)
        if (walker->rules[i].ip) walker->rules[i].ip = 0;
}

static void grow_rule_cache(struct walker *walker) {
    unsigned bits = walker->rules ? 64 - walker->rule_shift + 2 : FIRST_RULE_BITS;
    struct cached_rule *rules =
        bits <= MAX_RULE_BITS ? arena_allocate(sizeof *rules << bits) : NULL;
    walker->rule_misses = 0;
    if (!rules) return;
    for (size_t i = 0; i < rule_count(walker); i++)
        if (walker->rules[i].ip)
            rules[hash_word(walker->rules[i].ip) >> (64 - bits)] = walker->rules[i];
    struct cached_rule *old = walker->rules;
    size_t old_size = rule_count(walker) * sizeof *old;
    walker->rules = rules;
    walker->rule_shift = 64 - bits;
    os_discard(old, old_size);
}

NOINLINE static const struct cached_rule *fetch_rule(struct walker *walker, uintptr_t ip) {
    const struct code_frame *code = code_frame_at(&walker->machine, ip, true);
    if (!code) return NULL;
    if (++walker->rule_misses > rule_count(walker) / 2) grow_rule_cache(walker);
    struct cached_rule *cached = &walker->rules[hash_word(ip) >> walker->rule_shift];
    *cached = (struct cached_rule){.ip = ip, .frame = code->id, .rule = code->rule};
    return cached;
}

static bool grow_frames(struct walker *walker, size_t least) {
    size_t capacity = smaller(larger(FIRST_CAPACITY, 2 * least), depth_limit);
    size_t old = walker->capacity;
    size_t kept_size = (capacity + 1) * sizeof *walker->kept;
    size_t fresh_size = capacity * sizeof *walker->fresh;
    char *memory =
        arena_allocate(kept_size + fresh_size + capacity * WORDS_PER_FRAME * sizeof *walker->words);
    if (!memory) return false;
    struct kept_frame *old_kept = walker->kept;
    if (old) {
        memcpy(memory, walker->kept, (old + 1) * sizeof *walker->kept);
        memcpy(memory + kept_size, walker->fresh, old * sizeof *walker->fresh);
        memcpy(memory + kept_size + fresh_size, walker->words,
               old * WORDS_PER_FRAME * sizeof *walker->words);
    }
    size_t old_size =
        old ? (size_t)((char *)(walker->words + old * WORDS_PER_FRAME) - (char *)old_kept) : 0;
    walker->kept = (struct kept_frame *)memory;
    walker->fresh = (struct fresh_frame *)(memory + kept_size);
    walker->words = (struct stack_word *)(memory + kept_size + fresh_size);
    walker->capacity = (uint32_t)capacity;
    os_discard(old_kept, old_size);
    return true;
}

enum walk_end walker_make_room(struct walker *walker) {
    if (walker->fresh_count < walker->capacity) return WALK_CONTINUE;
    if (walker->fresh_count < depth_limit)
        return grow_frames(walker, walker->fresh_count) ? WALK_CONTINUE : WALK_NO_ROOM;
    counter_add(COUNTER_STACKS_OVER_LIMIT, 1);
    return WALK_PARTIAL;
}

ALWAYS_INLINE struct stack_word read_stack_word(uintptr_t address) {
    return (struct stack_word){(const uintptr_t *)address, *(const uintptr_t *)address};
}

/* Puts the fresh frames inside kept[joined], and finds their contexts. */
ALWAYS_INLINE cairn_context keep(struct walker *walker, uint32_t joined) {
    struct kept_frame *kept = &walker->kept[joined];
    struct stack_word *words = walker->words;
    cairn_context context = kept->context;
    uint32_t count = kept->word_count;
    bool fp_matters = kept->fp_matters;
    for (const struct fresh_frame *fresh = walker->fresh + walker->fresh_count;
         fresh-- != walker->fresh;) {
        if (fp_matters && fresh->fp_word) words[count++] = read_stack_word(fresh->fp_word);
        if (LIKELY(fresh->return_word)) words[count++] = read_stack_word(fresh->return_word);
        if (UNLIKELY(fresh->cfa_word)) words[count++] = read_stack_word(fresh->cfa_word);
        fp_matters = fresh->uses_fp | (fp_matters & !fresh->fp_word);
        context = call_tree_child(context, fresh->frame);
        *++kept = (struct kept_frame){fresh->state, context, fresh->frame, count, fp_matters};
    }
    walker->depth = joined + walker->fresh_count;
    if (UNLIKELY(context == CAIRN_NO_CONTEXT)) walker->is_reusable = false; /* room may come */
    return context;
}

cairn_context walker_keep_all(struct walker *walker, enum walk_end end, bool is_reusable) {
    walker->is_reusable = false;
    if (end == WALK_NO_ROOM) return CAIRN_NO_CONTEXT;
    walker->kept[0] = (struct kept_frame){
        .state.sp = UINTPTR_MAX, .context = end == WALK_COMPLETE ? CAIRN_ROOT : call_tree.partial};
    walker->is_reusable = is_reusable;
    return keep(walker, 0);
}

/* Of the first `count` words, the position from 1 of the innermost that changed; 0 if none did. */
ALWAYS_INLINE uint32_t count_to_mismatch(const struct stack_word *words, uint32_t count) {
#pragma GCC unroll 4
    for (; count; count--)
        if (*words[count - 1].address != words[count - 1].value) break;
    return count;
}

/* Moves *candidate outwards, past the kept frames that this walk can no longer join. */
ALWAYS_INLINE bool can_join(const struct walker *walker, const struct kept_frame **candidate,
                            struct frame_state state) {
    const struct kept_frame *kept = *candidate;
    while (kept->state.sp < state.sp) kept--;
    *candidate = kept;
    if (kept->state.sp != state.sp || kept->state.ip != state.ip ||
        (kept->fp_matters && kept->state.fp != state.fp))
        return false;
    uint32_t mismatch = count_to_mismatch(walker->words, kept->word_count);
    if (!mismatch) return kept != walker->kept;
    while (kept->word_count >= mismatch) kept--;
    *candidate = kept;
    return false;
}

ALWAYS_INLINE enum walk_end step(struct walker *walker, struct rule rule, struct frame_state *state,
                                 struct fresh_frame *fresh, bool *has_guessed) {
    if (LIKELY(rule.kind <= RULE_REALIGNED))
        return step_by_rule(&walker->stack, rule, state, fresh);
    if (rule.kind != RULE_GUESS)
        return rule.kind == RULE_OUTERMOST ? WALK_COMPLETE : WALK_NEEDS_REGISTERS;
    /* Memory that only a guess led to may be unmapped by the time it would be compared. */
    if (!*has_guessed) walker->stack.probes = 0;
    *has_guessed = true;
    struct frame_state guessed = *state; /* a copy, so that the walk's own stays in registers */
    enum walk_end end = step_by_guess(walker, &guessed, fresh);
    *state = guessed;
    return end;
}

/* Makes room for a stack of this depth, unless it is past the limit. */
NOINLINE static bool reach_depth(struct walker *walker, size_t depth) {
    return depth <= depth_limit && grow_frames(walker, depth);
}

/* False if the stack needs the slow walk. */
static bool walk_by_rules(struct walker *walker, struct frame_state state, cairn_context *out) {
    *out = CAIRN_NO_CONTEXT;
    walker->fresh_count = 0;
    if (UNLIKELY(!walker->rules)) grow_rule_cache(walker);
    if (UNLIKELY(!walker->rules || walker_make_room(walker) != WALK_CONTINUE)) return true;
    stack_walk_from(&walker->stack, state.sp);
    if (UNLIKELY(!walker->is_reusable))
        walker->kept[walker->depth = 0] = (struct kept_frame){.state.sp = UINTPTR_MAX};

    const struct kept_frame *candidate = &walker->kept[walker->depth];
    bool has_guessed = false;
    enum walk_end end = WALK_CONTINUE;
    while (end == WALK_CONTINUE) {
        bool joins = can_join(walker, &candidate, state);
        uint32_t index = (uint32_t)(candidate - walker->kept);
        if (joins && (LIKELY(index + walker->fresh_count <= walker->capacity) ||
                      reach_depth(walker, index + walker->fresh_count))) {
            walker->is_reusable = !(has_guessed && walker->stack.probes);
            *out = keep(walker, index);
            return true;
        }
        if (UNLIKELY(walker->fresh_count == walker->capacity)) {
            if ((end = walker_make_room(walker)) != WALK_CONTINUE) {
                *out = walker_keep_all(walker, end, false);
                return true;
            }
            candidate = &walker->kept[index];
        }
        const struct cached_rule *cached =
            &walker->rules[hash_word(state.ip) >> walker->rule_shift];
        if (UNLIKELY(cached->ip != state.ip) && !(cached = fetch_rule(walker, state.ip)))
            return true;
        struct fresh_frame *fresh = &walker->fresh[walker->fresh_count++];
        *fresh = (struct fresh_frame){.state = state, .frame = cached->frame};
        end = step(walker, cached->rule, &state, fresh, &has_guessed);
    }
    if (end == WALK_NEEDS_REGISTERS) return false;
    *out = walker_keep_all(walker, end, !(has_guessed && walker->stack.probes));
    return true;
}

NOINLINE static cairn_context walk_from_here(struct walker *walker, uintptr_t first_sp) {
    arch_capture_registers(&walker->registers[0]);
    cairn_context context = slow_walk(walker, true, first_sp);
    SIGNAL_FENCE(); /* no tail call: the walk starts in this frame */
    return context;
}

cairn_context walk_from_call(struct walker *walker, const struct frame_state *caller) {
    cairn_context context;
    walker->signal_sp = 0;
    return LIKELY(walk_by_rules(walker, *caller, &context)) ? context
                                                            : walk_from_here(walker, caller->sp);
}

/* Out of the interrupted function, by its cached rule where it has a simple one. */
static bool step_out_of_interrupted(struct walker *walker, struct frame_state *state,
                                    uint32_t *frame) {
    *state = state_of(&walker->registers[0]);
    stack_walk_from(&walker->stack, state->sp);
    const struct code_frame *code = code_frame_at(&walker->machine, state->ip, false);
    if (code && code->rule.kind <= RULE_FROM_FP) {
        struct fresh_frame unused;
        *frame = code->id;
        return step_by_rule(&walker->stack, code->rule, state, &unused) == WALK_CONTINUE;
    }
    bool is_return = false;
    if (slow_step(walker, &is_return, frame) != WALK_CONTINUE || !is_return) return false;
    *state = state_of(&walker->registers[0]);
    return true;
}

cairn_context walk_from_signal(struct walker *walker, const void *context, uint32_t *leaf_frame) {
    struct registers *registers = &walker->registers[0];
    os_registers_of_signal(context, registers);
    walker->signal_sp = 0;
    struct frame_state caller;
    cairn_context path;
    if (step_out_of_interrupted(walker, &caller, leaf_frame) &&
        walk_by_rules(walker, caller, &path))
        return path;
    *leaf_frame = 0;
    os_registers_of_signal(context, registers);
    return slow_walk(walker, false, 0);
}
