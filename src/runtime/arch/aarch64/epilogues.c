/* Finding the shape of a function's frame by following its instructions to a return, and
 * noting what they do to sp, the frame pointer and the link register. */
#include "arch.h"
#include "instructions.h"

enum { MAX_STEPS = 4096, MAX_TRIES = 16, WORD = 8 };
enum { FIRST_STUB_REGISTER = 16, LAST_STUB_REGISTER = 17 };

enum base { BASE_SP, BASE_FP, BASE_LOST };

/* A value, as an offset from what a register held at the start. */
struct place {
    enum base base;
    ptrdiff_t offset;
};

enum fate { UNTOUCHED, STORED, LOADED };

struct trail {
    const instruction *at;
    struct place sp, fp, return_word, fp_word;
    enum fate link_fate, fp_fate;
    bool link_is_spent;
    instruction last_constant; /* large frames are sized through a register */
};

static struct place moved(struct place place, ptrdiff_t distance) {
    return (struct place){place.base, place.offset + distance};
}

/* What is stored on the way, and then loaded, was in its register at the start. */
static void transfer(struct trail *trail, uint32_t number, bool is_load, struct place word) {
    if (number != ARCH_LINK_REGISTER && number != ARCH_FRAME_REGISTER) return;
    enum fate *fate = number == ARCH_LINK_REGISTER ? &trail->link_fate : &trail->fp_fate;
    if (*fate == STORED || (*fate == LOADED && !is_load)) return;
    *fate = is_load ? LOADED : STORED;
    *(number == ARCH_LINK_REGISTER ? &trail->return_word : &trail->fp_word) = word;
}

static void follow_access(struct trail *trail, instruction code) {
    bool is_vector = field(code, 26, 1);
    bool is_load = field(code, 22, 1);
    uint32_t size = field(code, 30, 2);
    bool is_pair = (code & 0x3a000000) == 0x28000000;
    bool writes_back = true;
    bool moves_after = false;
    ptrdiff_t distance;
    if (is_pair) {
        distance = signed_field(code, 15, 7) * (4 << (is_vector ? size : size / 2));
        writes_back = field(code, 23, 1);
        moves_after = field(code, 23, 2) == 1;
    } else if ((code & 0x3b200400) == 0x38000400) {
        distance = signed_field(code, 12, 9);
        moves_after = !field(code, 11, 1);
    } else if ((code & 0xff800000) == 0xf9000000) {
        distance = (ptrdiff_t)field(code, 10, 12) * WORD;
        writes_back = false;
    } else {
        return;
    }
    struct place word = moved(trail->sp, moves_after ? 0 : distance);
    if (writes_back) trail->sp.offset += distance;
    if (is_vector || size != (is_pair ? 2 : 3)) return;
    transfer(trail, target_register(code), is_load, word);
    if (is_pair) transfer(trail, field(code, 10, 5), is_load, moved(word, WORD));
}

static struct place place_in(const struct trail *trail, uint32_t number) {
    if (number == ARCH_STACK_REGISTER) return trail->sp;
    return number == ARCH_FRAME_REGISTER ? trail->fp : (struct place){BASE_LOST, 0};
}

static void follow_arithmetic(struct trail *trail, instruction code) {
    uint32_t target = target_register(code);
    if ((code & 0xffe00000) == 0xd2800000) trail->last_constant = code; /* movz */
    if (target != ARCH_STACK_REGISTER && target != ARCH_FRAME_REGISTER) return;
    struct place value = place_in(trail, base_register(code));
    ptrdiff_t sign = field(code, 30, 1) ? -1 : 1;
    if ((code & 0xbf800000) == 0x91000000) { /* add or subtract a constant */
        value.offset += sign * (ptrdiff_t)(field(code, 10, 12) << 12 * field(code, 22, 1));
    } else if ((code & 0xbfe00000) == 0x8b200000) { /* or a register */
        value.offset += sign * field(trail->last_constant, 5, 16);
        if (!trail->last_constant || field(code, 16, 5) != target_register(trail->last_constant))
            value.base = BASE_LOST;
    } else if ((code & 0xff800000) == 0x92000000 || (code & 0xffa0f800) == 0x04205000) {
        value.base = BASE_LOST; /* aligned, or moved by some scalable vectors */
    } else {
        return;
    }
    *(target == ARCH_STACK_REGISTER ? &trail->sp : &trail->fp) = value;
}

/* In instructions; 0 for anything but a conditional branch. */
static ptrdiff_t conditional_distance(instruction code) {
    if ((code & 0x7e000000) == 0x36000000) return signed_field(code, 5, 14);
    bool is_long = (code & 0x7e000000) == 0x34000000 || (code & 0xff000000) == 0x54000000;
    return is_long ? signed_field(code, 5, 19) : 0;
}

enum outcome { GOES_ON, LEAVES, DEAD_END };

/* A jump leaves if the frame has been given back, or as a stub does. */
static enum outcome follow(struct trail *trail, bool takes_branch) {
    instruction code = *trail->at++;
    bool has_returned = trail->link_fate == LOADED;
    if (is_return_jump(code)) return LEAVES;
    if (is_indirect_jump(code)) {
        uint32_t number = base_register(code);
        return has_returned || number == FIRST_STUB_REGISTER || number == LAST_STUB_REGISTER
                   ? LEAVES
                   : DEAD_END;
    }
    if ((code & 0xfc000000) == 0x14000000) {
        if (has_returned) return LEAVES;
        trail->at += signed_field(code, 0, 26) - 1;
    } else if (conditional_distance(code)) {
        if (takes_branch) trail->at += conditional_distance(code) - 1;
    } else if (is_direct_call(code) || is_indirect_call(code)) {
        if (trail->link_fate != STORED) trail->link_is_spent = true;
    } else if (code >> 16 == 0 || (code & 0xffe0001f) == 0xd4200000) {
        return DEAD_END; /* undefined, or a breakpoint */
    } else {
        if (base_register(code) == ARCH_STACK_REGISTER) follow_access(trail, code);
        follow_arithmetic(trail, code);
    }
    /* A prologue after a call is another function's: the call does not return. */
    return trail->link_is_spent && trail->link_fate == STORED ? DEAD_END : GOES_ON;
}

static bool describe(const struct trail *trail, struct arch_frame *out) {
    enum base base = trail->sp.base;
    bool has_word = trail->link_fate == LOADED;
    bool has_fp = trail->fp_fate == LOADED && trail->fp_word.base == base;
    *out = (struct arch_frame){.size = trail->sp.offset,
                               .return_at = has_word ? trail->return_word.offset : -1,
                               .fp_at = has_fp ? trail->fp_word.offset : -1,
                               .is_from_fp = base == BASE_FP};
    if (base == BASE_LOST || out->size < 0 || out->return_at >= out->size) return false;
    return has_word ? trail->return_word.base == base && out->return_at >= 0
                    : !trail->link_is_spent;
}

/* Each branch is taken or not as if by chance, which gets out of loops with no memory of them. */
bool arch_read_frame(uintptr_t address, uintptr_t start, uintptr_t end, bool is_return,
                     struct arch_frame *out) {
    if (address % sizeof(instruction)) return false;
    const struct trail first = {
        .at = (const instruction *)address, .fp.base = BASE_FP, .link_is_spent = is_return};
    struct trail trail = first;
    uint64_t chance = 1;
    for (int steps = 0, tries = 0; steps < MAX_STEPS && tries < MAX_TRIES; steps++) {
        chance = hash_word(chance + 1);
        bool is_inside = (uintptr_t)trail.at >= start && (uintptr_t)(trail.at + 1) <= end;
        enum outcome outcome = is_inside ? follow(&trail, chance >> 63) : DEAD_END;
        if (outcome == GOES_ON) continue;
        if (outcome == LEAVES && describe(&trail, out)) return true;
        trail = first;
        tries++;
    }
    return false;
}
