/* Code with no unwind information, such as a JIT's or assembly: follow its frame pointer, if what
 * that leads to could be a frame. */
#include "runtime/unwind/calls.h"
#include "runtime/unwind/scan.h"

enum { MAX_GUESSED_FRAME = 1 << 20 };

static bool could_be_return_address(const struct walker *walker, uintptr_t ip) {
    if (stack_holds(&walker->stack, ip) || !os_can_read(ip) || !os_can_read(ip - ARCH_LONGEST_CALL))
        return false;
    /* Interpreters that are generated at run time push return addresses without calling. */
    return arch_follows_call(ip) || os_is_coroutine_base(ip) || !os_module_at(ip);
}

static bool is_known_return_address(const struct walker *walker, uintptr_t ip) {
    return ip && walker->rules && walker->rules[hash_word(ip) >> walker->rule_shift].ip == ip;
}

bool follow_frame_pointer(struct walker *walker, struct frame_state *state,
                          struct fresh_frame *fresh) {
    fresh->uses_fp = true;
    uintptr_t fp_word = state->fp;
    uintptr_t return_word = fp_word + sizeof(uintptr_t);
    uintptr_t ip = 0;
    uintptr_t fp = 0;
    if (fp_word - state->sp > MAX_GUESSED_FRAME || !stack_read(&walker->stack, fp_word, &fp) ||
        !stack_read(&walker->stack, return_word, &ip))
        return false;
    fresh->return_word = return_word;
    ip = arch_code_address(ip);
    if (!is_known_return_address(walker, ip) && !could_be_return_address(walker, ip)) return false;
    fresh->fp_word = fp_word;
    struct frame_state caller = {.ip = ip, .fp = fp};
    caller.sp = sp_of_caller(walker, state->ip, return_word, caller);
    if (ARCH_HAS_LINK_REGISTER) fresh->cfa_word = fp_word; /* which may have decided sp */
    *state = caller;
    return true;
}

/* Code that leaves the frame pointer alone has its caller's, which leads past that caller. */
static bool calls_another_function(uintptr_t return_address) {
    bool is_slot = false;
    if (!has_call_frame_entry(return_address - 1)) return false;
    uintptr_t target = arch_call_target(return_address, &is_slot);
    if (!target || (!is_slot && !has_call_frame_entry(target))) return false;
    struct call call = call_before(return_address);
    return call.kind == CALL_DIRECT && has_call_frame_entry(call.final_target);
}

enum walk_end step_by_guess(struct walker *walker, struct frame_state *state,
                            struct fresh_frame *fresh) {
    bool has_followed = follow_frame_pointer(walker, state, fresh);
    if (has_followed && !calls_another_function(state->ip)) return WALK_CONTINUE;
    if (scan_is_on()) return WALK_NEEDS_REGISTERS;
    return has_followed ? WALK_CONTINUE : WALK_PARTIAL;
}
