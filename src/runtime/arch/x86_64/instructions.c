#include "instructions.h"

#include <string.h>

enum { WORD = 8, SP = 4, FP = 5, NO_REGISTER = -1 };
enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };

/* What follows each opcode. '.': nothing; 'm': a ModRM operand; 'b', 'w', 'd': 1, 2 or 4 bytes;
 * 'z': 2 or 4, by the operand size; 'v': 2, 4 or 8; 'q': 8; 'B', 'Z': an operand, then 'b' or 'z';
 * 'p': it is a prefix; '?': no compiler emits it. */
static const char plain_forms[] = "mmmmbz??mmmmbz??"
                                  "mmmmbz??mmmmbz??"
                                  "mmmmbzp?mmmmbzp?"
                                  "mmmmbzp?mmmmbzp?"
                                  "????????????????"
                                  "................"
                                  "???mppppzZbB...."
                                  "bbbbbbbbbbbbbbbb"
                                  "BZ?Bmmmmmmmmmmmm"
                                  "..........?....."
                                  "qqqq....bz......"
                                  "bbbbbbbbvvvvvvvv"
                                  "BBw.??BZ?.??.b??"
                                  "mmmm???.mmmmmmmm"
                                  "bbbbbbbbdd?b...."
                                  "p?pp..mm......mm";
static const char escaped_forms[] = "mmmm?.???.?.?m??"
                                    "mmmmmmmmmmmmmmmm"
                                    "????????mmmmmmmm"
                                    "?.?.????m?B?????"
                                    "mmmmmmmmmmmmmmmm"
                                    "mmmmmmmmmmmmmmmm"
                                    "mmmmmmmmmmmmmmmm"
                                    "BBBBmmm.????mmmm"
                                    "dddddddddddddddd"
                                    "mmmmmmmmmmmmmmmm"
                                    "??.mBm?????mBmmm"
                                    "mmmmmmmmmmBmmmmm"
                                    "mmBmBBBm........"
                                    "mmmmmmmmmmmmmmmm"
                                    "mmmmmmmmmmmmmmmm"
                                    "mmmmmmmmmmmmmmm?";

struct parts {
    const uint8_t *at;
    unsigned opcode, rex;
    bool is_narrow, is_relative_to_ip;
    unsigned extension;      /* the operand's middle field, where it is part of the opcode */
    int named, direct, base; /* the registers: of that field, of the operand, of its address */
    int64_t displacement, immediate;
};

static int64_t take_signed(struct parts *parts, size_t size) {
    uint64_t bits = 0;
    memcpy(&bits, parts->at, size);
    parts->at += size;
    unsigned spare = 64 - 8 * (unsigned)size;
    return size ? (int64_t)(bits << spare) >> spare : 0;
}

/* `map` is numbered as in a VEX prefix. Returns the form. */
static char take_escaped_opcode(struct parts *parts, unsigned map) {
    uint8_t opcode = *parts->at++;
    parts->opcode = (map == 1 ? ESCAPED : FURTHER_ESCAPED) | opcode;
    if (map == 1) return escaped_forms[opcode];
    return map == 2 ? 'm' : map == 3 ? 'B' : '?';
}

static bool is_vex(uint8_t byte) { return byte == 0xc4 || byte == 0xc5; }

bool instruction_has_prefix(uintptr_t address) {
    uint8_t first = *(const uint8_t *)address;
    return plain_forms[first] == 'p' || is_vex(first);
}

static char take_opcode(struct parts *parts) {
    for (int i = 0; i < LONGEST_INSTRUCTION && plain_forms[*parts->at] == 'p'; i++)
        parts->is_narrow |= *parts->at++ == 0x66;
    if ((*parts->at & 0xf0) == 0x40) parts->rex = *parts->at++;
    uint8_t first = *parts->at++;
    if (is_vex(first) && !parts->rex) {
        unsigned map = first == 0xc4 ? *parts->at++ & 0x1f : 1;
        parts->at++;
        return take_escaped_opcode(parts, map);
    }
    if (first == 0x0f) {
        unsigned map = *parts->at == 0x38 ? 2 : *parts->at == 0x3a ? 3 : 1;
        parts->at += map != 1;
        return take_escaped_opcode(parts, map);
    }
    parts->opcode = first;
    return plain_forms[first];
}

size_t operand_length(uint8_t modrm, uint8_t sib) {
    int mode = modrm >> 6;
    int base = modrm & 7;
    if (mode == 3) return 1;
    size_t length = base == 4 ? 2 : 1;
    if (mode == 1) return length + 1;
    bool no_base = base == 5 || (base == 4 && (sib & 7) == 5);
    return mode == 2 || no_base ? length + 4 : length;
}

static void take_operand(struct parts *parts) {
    const uint8_t *start = parts->at++;
    size_t length = operand_length(start[0], start[1]);
    int mode = start[0] >> 6;
    int low = start[0] & 7;
    int high = parts->rex & REX_B ? 8 : 0;
    parts->extension = start[0] >> 3 & 7;
    parts->named = (int)parts->extension + (parts->rex & REX_R ? 8 : 0);
    parts->is_relative_to_ip = mode == 0 && low == FP;
    if (mode == 3) {
        parts->direct = low + high;
        return;
    }
    bool is_indexed = false;
    if (low == SP) {
        is_indexed = (*parts->at >> 3 & 7) != SP || parts->rex & REX_X;
        low = *parts->at++ & 7;
    }
    if (!is_indexed && (mode || low != FP)) parts->base = low + high;
    parts->displacement = take_signed(parts, length - (size_t)(parts->at - start));
}

static size_t immediate_size(const struct parts *parts, char form) {
    size_t usual = parts->is_narrow && !(parts->rex & REX_W) ? 2 : 4;
    if ((parts->opcode & ~1U) == 0xf6 && parts->extension < 2) /* test */
        return parts->opcode == 0xf6 ? 1 : usual;
    switch (form) {
    case 'b':
    case 'B': return 1;
    case 'w': return 2;
    case 'd': return 4;
    case 'q': return 8;
    case 'z':
    case 'Z': return usual;
    case 'v': return parts->rex & REX_W ? 8 : usual;
    default: return 0;
    }
}

static struct instruction having(enum effect effect, ptrdiff_t amount) {
    return (struct instruction){.effect = effect, .amount = amount};
}

static struct instruction copying(int to, int from, ptrdiff_t offset) {
    if (to == FP && from == SP) return having(EFFECT_FP_FROM_SP, offset);
    if (to != SP) return having(EFFECT_NONE, 0);
    return having(from == SP   ? EFFECT_MOVES_SP
                  : from == FP ? EFFECT_SP_FROM_FP
                               : EFFECT_LOSES_SP,
                  offset);
}

static struct instruction effect_on_pointers(const struct parts *parts) {
    enum { ADD = 0, SUBTRACT = 5, COMPARE = 7 };
    switch (parts->opcode) {
    case 0x81:
    case 0x83:
        if (parts->extension == COMPARE || parts->direct != SP) return having(EFFECT_NONE, 0);
        if (parts->extension == ADD) return having(EFFECT_MOVES_SP, parts->immediate);
        return having(parts->extension == SUBTRACT ? EFFECT_MOVES_SP : EFFECT_LOSES_SP,
                      -parts->immediate);
    case 0x89: return copying(parts->direct, parts->named, 0);
    case 0x8b: return copying(parts->named, parts->direct, 0);
    case 0x8d: return copying(parts->named, parts->base, parts->displacement);
    case 0x01:
    case 0x21:
    case 0x29: return copying(parts->direct, NO_REGISTER, 0);
    case 0x03:
    case 0x23:
    case 0x2b: return copying(parts->named, NO_REGISTER, 0);
    default: return having(EFFECT_NONE, 0);
    }
}

static struct instruction effect_of_indirect(const struct parts *parts) {
    enum { CALL = 2, JUMP = 4, PUSH = 6 };
    switch (parts->extension) {
    case CALL: return having(EFFECT_CALLS, 0);
    case JUMP: return having(parts->is_relative_to_ip ? EFFECT_JUMPS_AWAY : EFFECT_JUMPS, 0);
    case PUSH: return having(EFFECT_MOVES_SP, -WORD);
    default: return having(EFFECT_NONE, 0);
    }
}

static struct instruction effect_of(const struct parts *parts) {
    unsigned opcode = parts->opcode;
    uintptr_t target = (uintptr_t)parts->at + (uintptr_t)parts->immediate;
    bool names_fp = (opcode & 7) == FP && !(parts->rex & REX_B);
    if (opcode >> 3 == 0x50 >> 3)
        return having(names_fp ? EFFECT_PUSHES_FP : EFFECT_MOVES_SP, -WORD);
    if (opcode >> 3 == 0x58 >> 3) return having(names_fp ? EFFECT_POPS_FP : EFFECT_MOVES_SP, WORD);
    if (opcode >> 4 == 0x7 || opcode >> 4 == (ESCAPED | 0x80) >> 4 || opcode >> 2 == 0xe0 >> 2)
        return (struct instruction){.effect = EFFECT_BRANCHES, .target = target};
    switch (opcode) {
    case 0x68:
    case 0x6a:
    case 0x9c: return having(EFFECT_MOVES_SP, -WORD);
    case 0x8f:
    case 0x9d: return having(EFFECT_MOVES_SP, WORD);
    case 0xc3: return having(EFFECT_RETURNS, 0);
    case 0xc9: return having(EFFECT_LEAVES, 0);
    case 0xe8: return (struct instruction){.effect = EFFECT_CALLS, .target = target};
    case 0xe9:
    case 0xeb: return (struct instruction){.effect = EFFECT_JUMPS, .target = target};
    case 0xcc:
    case 0xf4:
    case ESCAPED | 0x0b: return having(EFFECT_TRAPS, 0);
    case 0xff: return effect_of_indirect(parts);
    default: return parts->rex & REX_W ? effect_on_pointers(parts) : having(EFFECT_NONE, 0);
    }
}

struct instruction instruction_at(uintptr_t address) {
    struct parts parts = {.at = (const uint8_t *)address,
                          .named = NO_REGISTER,
                          .direct = NO_REGISTER,
                          .base = NO_REGISTER};
    char form = take_opcode(&parts);
    if (form == '?' || form == 'p') return having(EFFECT_UNKNOWN, 0);
    if (form == 'm' || form == 'B' || form == 'Z') take_operand(&parts);
    parts.immediate = take_signed(&parts, immediate_size(&parts, form));
    struct instruction instruction = effect_of(&parts);
    instruction.length = (uintptr_t)parts.at - address;
    instruction.opcode = parts.opcode;
    return instruction;
}

bool instructions_return_from_signal(uintptr_t address) {
    static const uint8_t call_rt_sigreturn[] = {0x48, 0xc7, 0xc0, 15, 0, 0, 0, 0x0f, 0x05};
    return memcmp((const void *)address, call_rt_sigreturn, sizeof call_rt_sigreturn) == 0;
}
