/* A stack is littered with the return addresses of calls that have ended. So the word that the
 * code's epilogue points to is tried first. Any word is believed only if it follows a call, and,
 * where its own code has unwind information, if unwinding from it finds further calls. */
#include "runtime/unwind/scan.h"

#include "runtime/base/settings.h"
#include "runtime/profile/storage.h"
#include "runtime/unwind/calls.h"

enum {
    DEFAULT_WORDS = 512,
    FRAMES_TO_CONFIRM = 4,
    EPILOGUE_CACHE_BITS = 12,
    EPILOGUE_VALUE_BITS = 64 - ARCH_ADDRESS_BITS,
    SAVED_REGISTERS = 8, /* words below a return address in which the caller's fp may be */
    SIZES_TO_TRY = 32,
    MAX_FUNCTION_SIZE = 64 << 10,
};

/* If the user set no limit, scans may take this long plus 10% of the process's run time. */
#define BASE_BUDGET_NS UINT64_C(500000000)

static size_t max_words;
static struct {
    uint64_t spent_ns;
    bool applies, was_exceeded;
} budget;
static cairn_frame marker_frame;
/* Each entry holds a code address above 1 + the words that its epilogue pops. Stale
 * entries do no harm, since what they point to is confirmed. */
static uint64_t epilogue_cache[1 << EPILOGUE_CACHE_BITS] SPARSE;

void scan_start(void) {
    max_words = setting_number(SETTING_MAX_SCAN, DEFAULT_WORDS, 0, 1 << 20);
    budget = (__typeof__(budget)){.applies = !setting(SETTING_MAX_SCAN)};
    marker_frame = cairn_synthetic_frame(FRAME_NAME_SCANNED);
}

bool scan_is_on(void) {
    if (!max_words || !marker_frame) return false;
    uint64_t spent = LOAD_RELAXED(budget.spent_ns);
    if (!budget.applies || spent < BASE_BUDGET_NS ||
        spent - BASE_BUDGET_NS < storage_time_ns() / 10)
        return true;
    if (!__atomic_exchange_n(&budget.was_exceeded, true, __ATOMIC_RELAXED))
        storage_note(NOTE_REMARK,
                     "some stacks were left partial, as scanning them took too long; build with "
                     "-fasynchronous-unwind-tables, or set " SETTING_MAX_SCAN
                     "=512 to scan them all");
    return false;
}

static bool could_have_reached(struct call call, uintptr_t ip) {
    if (call.kind != CALL_DIRECT) return call.kind == CALL_INDIRECT;
    return ip - call.target < ARCH_LONGEST_STUB ||
           (ip - call.final_target < MAX_FUNCTION_SIZE && !has_call_frame_entry(call.final_target));
}

/* A chain of dead frames usually ends in junk. */
static bool callers_are_plausible(struct walker *walker) {
    bool is_return = true;
    for (int i = 0; i < FRAMES_TO_CONFIRM; i++) {
        if (!has_call_frame_entry(walker->registers[0].ip - 1)) return i > 0;
        uint32_t unused = 0;
        enum walk_end end = slow_step(walker, &is_return, &unused);
        uintptr_t ip = walker->registers[0].ip;
        if (end != WALK_CONTINUE) return end == WALK_COMPLETE && ip;
        if (os_is_coroutine_base(ip) || is_signal_return(ip)) return true;
        if (!follows_call(ip)) return false;
    }
    return true;
}

static bool is_confirmed(struct walker *walker, struct frame_state state) {
    struct stack stack = walker->stack;
    uintptr_t signal_sp = walker->signal_sp;
    registers_from_state(&walker->registers[0], state);
    bool confirmed = callers_are_plausible(walker);
    walker->stack = stack;
    walker->signal_sp = signal_sp;
    return confirmed;
}

/* The scanned code has either left the caller's frame pointer alone, or saved it on entry. */
static bool confirm_with_some_fp(struct walker *walker, struct frame_state from,
                                 uintptr_t return_word, struct frame_state *state) {
    state->sp = sp_of_caller(walker, from.ip, return_word, *state);
    if (is_confirmed(walker, *state)) return true;
    uintptr_t word = return_word - sizeof word;
    for (int i = 0; i < SAVED_REGISTERS && word >= from.sp; i++, word -= sizeof word) {
        if (!stack_read(&walker->stack, word, &state->fp) || state->fp <= return_word ||
            !stack_holds(&walker->stack, state->fp))
            continue;
        state->sp = sp_of_caller(walker, from.ip, return_word, *state);
        if (is_confirmed(walker, *state)) return true;
    }
    return false;
}

/* Where a frame goes on above its return address and nothing says how far, sizes are tried. That
 * would let through too much junk, were the call not known to lead to the scanned code. */
static bool confirm_with_some_sp(struct walker *walker, uintptr_t return_word,
                                 struct frame_state *state) {
    state->sp = round_up(return_word + 1, STACK_ALIGNMENT);
    for (int i = 0; ARCH_HAS_LINK_REGISTER && i < SIZES_TO_TRY; i++, state->sp += STACK_ALIGNMENT)
        if (is_confirmed(walker, *state)) return true;
    return false;
}

static bool read_candidate(struct walker *walker, uintptr_t word, struct frame_state *state) {
    if (!stack_read(&walker->stack, word, &state->ip)) return false;
    state->ip = arch_code_address(state->ip);
    return true;
}

static uint64_t *epilogue_slot(uintptr_t ip) {
    return &epilogue_cache[hash_word(ip) >> (64 - EPILOGUE_CACHE_BITS)];
}

/* Negative if the code has no epilogue that says. */
static ptrdiff_t words_to_return_address(uintptr_t ip) {
    uint64_t value_mask = ((uint64_t)1 << EPILOGUE_VALUE_BITS) - 1;
    uint64_t cached = LOAD_RELAXED(*epilogue_slot(ip));
    if (cached >> EPILOGUE_VALUE_BITS != ip) {
        struct address_range code = os_code_around(ip);
        if (!code.size) return -1;
        struct arch_frame frame;
        bool is_known = arch_read_frame(ip, code.start, code.start + code.size, true, &frame);
        ptrdiff_t bytes = is_known && !frame.is_from_fp ? frame.return_at : -1;
        uint64_t words = (uint64_t)bytes / sizeof ip;
        cached = (uint64_t)ip << EPILOGUE_VALUE_BITS |
                 (bytes >= 0 && words < value_mask ? words + 1 : 0);
        STORE_RELAXED(*epilogue_slot(ip), cached);
    }
    return (ptrdiff_t)(cached & value_mask) - 1;
}

static bool follow_epilogue(struct walker *walker, uintptr_t end, struct frame_state *state) {
    struct frame_state from = *state;
    ptrdiff_t words = words_to_return_address(from.ip);
    uintptr_t word = from.sp + (uintptr_t)words * sizeof word;
    if (words < 0 || word >= end || !read_candidate(walker, word, state) ||
        !os_module_at(state->ip))
        return false;
    if (has_call_frame_entry(state->ip - 1))
        return follows_call(state->ip) && confirm_with_some_fp(walker, from, word, state);
    state->sp = sp_of_caller(walker, from.ip, word, *state);
    return LOAD_RELAXED(*epilogue_slot(state->ip)) >> EPILOGUE_VALUE_BITS == state->ip ||
           (os_code_around(state->ip).size && follows_call(state->ip));
}

/* A direct call to the code is better evidence than an indirect call. No function starts between
 * the code's own start and `from.ip`, so of the direct calls the one with the highest target wins.
 */
static struct frame_state search(struct walker *walker, uintptr_t end, struct frame_state from) {
    struct address_range code = os_code_around(from.ip);
    struct frame_state best = {0};
    uintptr_t best_target = 0;
    for (uintptr_t word = from.sp; word < end; word += sizeof word) {
        struct frame_state state = from;
        if (!read_candidate(walker, word, &state)) break;
        if (state.ip < ARCH_SMALLEST_PAGE || stack_holds(&walker->stack, state.ip)) continue;
        bool has_entry = has_call_frame_entry(state.ip - 1);
        if (!has_entry && !range_holds(code, state.ip)) continue;
        struct call call = call_before(state.ip);
        bool is_better =
            call.kind == CALL_DIRECT ? call.final_target > best_target : has_entry && !best.ip;
        if (!is_better || !could_have_reached(call, from.ip) ||
            (has_entry && !confirm_with_some_fp(walker, from, word, &state) &&
             !(call.kind == CALL_DIRECT && confirm_with_some_sp(walker, word, &state))))
            continue;
        if (!has_entry) state.sp = sp_of_caller(walker, from.ip, word, state);
        best = state;
        best_target = call.final_target;
        if (has_entry && (call.kind == CALL_DIRECT || !code.size)) break;
    }
    return best;
}

enum walk_end step_by_scan(struct walker *walker, uint32_t *marker) {
    struct frame_state from = state_of(&walker->registers[0]);
    uint64_t start_ns = os_monotonic_ns();
    /* A plausible frame pointer bounds the search, and is the answer if that fails. */
    struct frame_state guessed = from;
    struct fresh_frame unused;
    bool has_guess = follow_frame_pointer(walker, &guessed, &unused);
    uintptr_t end = stack_holds(&walker->stack, from.sp) ? walker->stack.top : UINTPTR_MAX;
    if (has_guess) end = from.fp;

    struct frame_state found = from;
    if (!follow_epilogue(walker, end, &found))
        found = search(walker, smaller(end, from.sp + max_words * sizeof end), from);
    FETCH_ADD(budget.spent_ns, os_monotonic_ns() - start_ns);
    if (!found.ip && !has_guess) return WALK_PARTIAL;
    *marker = found.ip ? marker_frame : 0;
    registers_from_state(&walker->registers[0], found.ip ? found : guessed);
    return WALK_CONTINUE;
}
