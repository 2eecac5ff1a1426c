/* Every path from an instruction to a return gives back the same stack, so one path is enough. The
 * trap is a call that never returns, which the next function follows: that path ends with the stack
 * as it was at the call, which in a true one happens only if the callee is known to return. */
#include "runtime/unwind/os/musl/ways_out.h"

#include "instructions.h"

enum { WORD = sizeof(uintptr_t), MAX_PENDING = 192, SEEN_BITS = 10, MAX_STEPS = 20000 };

/* An address on the stack, from what a register held at the start. */
struct place {
    enum { NOWHERE, FROM_SP, FROM_FP } base;
    int32_t offset;
};

struct path {
    uintptr_t ip;
    struct place sp, fp;
    struct place pushed_fp, saved_fp; /* where this path put it; where it was at the start */
    struct place call;                /* the highest stack pointer at any call */
    uintptr_t callee;                 /* of the last such call, or 0 */
};

struct search {
    struct address_range code;
    struct path pending[MAX_PENDING];
    size_t pending_count;
    uint32_t seen[1 << SEEN_BITS];
    bool is_incomplete;
    bool is_from_entry;  /* of a function, so that the return address is on top */
    struct path unclear; /* ends in a computed jump: a tail call, or else a switch */
};

static bool is_same(struct place a, struct place b) {
    return a.base == b.base && a.offset == b.offset;
}

static bool is_above(struct place a, struct place b) {
    return a.base != b.base || a.offset > b.offset;
}

static struct place moved(struct place place, ptrdiff_t amount) {
    return (struct place){place.base, (int32_t)(place.offset + amount)};
}

static void pop_fp(struct path *path) {
    if (!is_same(path->sp, path->pushed_fp)) path->saved_fp = path->sp;
    path->fp = (struct place){NOWHERE, 0};
    path->sp = moved(path->sp, WORD);
}

static void apply(struct path *path, const struct instruction *instruction) {
    switch (instruction->effect) {
    case EFFECT_MOVES_SP: path->sp = moved(path->sp, instruction->amount); break;
    case EFFECT_LOSES_SP: path->sp.base = NOWHERE; break;
    case EFFECT_FP_FROM_SP: path->fp = moved(path->sp, instruction->amount); break;
    case EFFECT_SP_FROM_FP: path->sp = moved(path->fp, instruction->amount); break;
    case EFFECT_POPS_FP: pop_fp(path); break;
    case EFFECT_LEAVES:
        path->sp = path->fp;
        pop_fp(path);
        break;
    case EFFECT_PUSHES_FP:
        path->sp = moved(path->sp, -WORD);
        if (is_above(path->sp, path->pushed_fp)) path->pushed_fp = path->sp;
        break;
    case EFFECT_CALLS:
        if (!is_above(moved(path->sp, 1), path->call)) break;
        path->call = path->sp;
        path->callee = instruction->target;
        break;
    default: break;
    }
}

static struct instruction read_within(struct address_range code, uintptr_t ip) {
    if (!range_holds(code, ip)) return (struct instruction){.effect = EFFECT_UNKNOWN};
    if (range_holds(code, ip + 2 * LONGEST_INSTRUCTION)) return instruction_at(ip);
    uint8_t last[4 * LONGEST_INSTRUCTION] = {0};
    __builtin_memcpy(last, (const void *)ip, code.start + code.size - ip);
    struct instruction instruction = instruction_at((uintptr_t)last);
    if (instruction.target) instruction.target += ip - (uintptr_t)last;
    return instruction;
}

/* The same code with another depth of stack is another function's, or a false path's. */
static bool is_new(struct search *search, const struct path *path) {
    uint64_t hash = hash_word(path->ip ^ (uint64_t)path->sp.offset << ARCH_ADDRESS_BITS);
    uint32_t key = (uint32_t)(hash >> 22) | 1;
    for (size_t i = 0; i < COUNT_OF(search->seen) / 4; i++) {
        uint32_t *slot = &search->seen[((hash >> (64 - SEEN_BITS)) + i) % COUNT_OF(search->seen)];
        if (*slot == key) return false;
        if (*slot) continue;
        *slot = key;
        return true;
    }
    search->is_incomplete = true;
    return false;
}

static void put_off(struct search *search, struct path path, uintptr_t ip) {
    path.ip = ip;
    if (!is_new(search, &path)) return;
    if (search->pending_count < MAX_PENDING)
        search->pending[search->pending_count++] = path;
    else
        search->is_incomplete = true;
}

static enum way_out explore(struct search *search, struct path *path);

static struct path path_from(uintptr_t ip) {
    return (struct path){.ip = ip, .sp = {FROM_SP, 0}, .fp = {FROM_FP, 0}};
}

// NOLINTNEXTLINE(misc-no-recursion): a search from an entry starts no other
static bool can_return_here(const struct search *search, const struct path *path) {
    if (search->is_from_entry) return is_same(path->sp, (struct place){FROM_SP, 0});
    if (!path->sp.base || path->sp.offset < 0 || path->sp.offset % WORD) return false;
    if (is_above(path->sp, path->call)) return true;
    if (!is_same(path->sp, path->call) || !path->callee) return false;
    struct path callee = path_from(path->callee);
    return explore(&(struct search){.code = search->code, .is_from_entry = true}, &callee) ==
           WAY_FOUND;
}

/* True if the path comes to a return. */
static bool follow(struct search *search, struct path *path, size_t *steps) { // NOLINT: the same
    for (; *steps < MAX_STEPS; ++*steps) {
        struct instruction instruction = read_within(search->code, path->ip);
        path->ip += instruction.length;
        apply(path, &instruction);
        switch (instruction.effect) {
        case EFFECT_UNKNOWN: search->is_incomplete = true; return false;
        case EFFECT_TRAPS: return false;
        case EFFECT_RETURNS: return can_return_here(search, path);
        case EFFECT_JUMPS_AWAY: return !search->is_from_entry && can_return_here(search, path);
        case EFFECT_BRANCHES: put_off(search, *path, instruction.target); break;
        case EFFECT_JUMPS:
            if (instruction.target) {
                put_off(search, *path, instruction.target);
            } else if (path->sp.base == FROM_SP && path->sp.offset <= 0 && !search->is_from_entry) {
                put_off(search, *path, path->ip); /* with its frame intact, a case follows */
            } else if (!search->unclear.ip && can_return_here(search, path)) {
                search->unclear = *path;
            }
            return false;
        default: break;
        }
    }
    search->is_incomplete = true;
    return false;
}

static enum way_out explore(struct search *search, struct path *path) { // NOLINT: the same
    for (size_t steps = 0; !follow(search, path, &steps);) {
        if (search->pending_count) {
            *path = search->pending[--search->pending_count];
            continue;
        }
        *path = search->unclear;
        return path->ip ? WAY_FOUND : search->is_incomplete ? WAY_UNKNOWN : WAY_NONE;
    }
    return WAY_FOUND;
}

/* `top` is where the return address is, and `saved_fp` is from the same register. */
static struct rule rule_for(struct place top, struct place saved_fp) {
    int32_t cfa = top.offset + WORD;
    return (struct rule){.kind = top.base == FROM_FP ? RULE_FROM_FP : RULE_FROM_SP,
                         .cfa_offset = cfa,
                         .return_offset = -WORD,
                         .restores_fp = saved_fp.base == top.base,
                         .fp_offset = saved_fp.offset - cfa};
}

enum way_out find_way_out(struct address_range code, uintptr_t ip, bool is_return,
                          struct rule *out) {
    struct path path = path_from(ip);
    if (is_return) {
        bool is_slot = true;
        uintptr_t callee =
            range_holds(code, ip - ARCH_LONGEST_CALL) ? arch_call_target(ip, &is_slot) : 0;
        path.call = path.sp;
        path.callee = is_slot ? 0 : callee;
    }
    enum way_out result = explore(&(struct search){.code = code}, &path);
    if (result == WAY_FOUND) *out = rule_for(path.sp, path.saved_fp);
    return result;
}

bool follow_way_in(struct address_range code, uintptr_t start, uintptr_t ip, struct rule *out) {
    struct path path = path_from(start);
    while (path.ip < ip) {
        struct instruction instruction = read_within(code, path.ip);
        if (instruction.effect == EFFECT_UNKNOWN || instruction.effect == EFFECT_RETURNS)
            return false;
        path.ip += instruction.length;
        apply(&path, &instruction);
    }
    if (path.ip != ip || path.sp.base != FROM_SP || path.sp.offset > 0) return false;
    *out =
        rule_for((struct place){FROM_SP, -path.sp.offset}, moved(path.pushed_fp, -path.sp.offset));
    return true;
}
