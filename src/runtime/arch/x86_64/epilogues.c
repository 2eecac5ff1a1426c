/* Finding how much stack a function gives back as it returns, with no full decoder: the bytes are
 * matched against the instructions that compilers and people put in epilogues. */
#include <string.h>

#include "arch.h"

enum { LONGEST_PIECE = 10, MAX_FILLERS = 4, RETURN = 0xc3, LEAVE = 0xc9, WORD = 8 };

enum { SHORT_JUMP = 0xeb, LONG_JUMP = 0xe9 };

static bool is_rex(uint8_t byte) { return (byte & 0xf0) == 0x40; }

/* These three give the length of an instruction of their kind, or 0. */

static size_t read_release(const uint8_t *at, ptrdiff_t *bytes) {
    bool adds = at[2] == 0xc4;
    if (at[0] != 0x48 || (at[1] != 0x83 && at[1] != 0x81) || (!adds && at[2] != 0xec)) return 0;
    int32_t amount = (int8_t)at[3]; // NOLINT(bugprone-signed-char-misuse,cert-str34-c): a number
    if (at[1] == 0x81) memcpy(&amount, at + 3, sizeof amount);
    ptrdiff_t released = adds ? amount : -(ptrdiff_t)amount; /* 128 is written sub $-128 */
    if (released <= 0) return 0;
    *bytes += released;
    return at[1] == 0x81 ? 7 : 4;
}

static size_t read_pop(const uint8_t *at, ptrdiff_t *bytes) {
    size_t prefix = at[0] == 0x41;
    if ((at[prefix] & 0xf8) != 0x58) return 0;
    *bytes += WORD;
    return prefix + 1;
}

/* Moves and arithmetic, which compilers schedule among the others. */
static size_t read_filler(const uint8_t *at) {
    const uint8_t *code = at + is_rex(at[0]);
    if (code == at && (*code & 0xf8) == 0xb8) return 5;
    bool is_long = *code == 0x0f;
    uint8_t opcode = code[is_long];
    bool is_known = is_long
                        ? (opcode & 0xf0) == 0x40 || (opcode & 0xf0) == 0x90 ||
                              (opcode & 0xf6) == 0xb6 || opcode == 0x28
                        : (opcode < 0x40 && (opcode & 7) < 4) || (opcode & 0xfc) == 0x88 ||
                              opcode == 0x83 || opcode == 0x85 || opcode == 0x8d || opcode == 0x63;
    const uint8_t *operand = code + is_long + 1;
    if (!is_known) return 0;
    return (size_t)(operand - at) + arch_operand_length(operand[0], operand[1]) + (opcode == 0x83);
}

/* What the instructions from `at` to a return give back; -1 if they are no epilogue. */
static ptrdiff_t read_epilogue(const uint8_t *at, const uint8_t *end) {
    ptrdiff_t bytes = 0;
    at += read_release(at, &bytes);
    for (int fillers = 0; at < end && *at != RETURN;) {
        ptrdiff_t unused = 0;
        size_t length = read_pop(at, &bytes);
        if (!length && bytes && fillers++ < MAX_FILLERS && !read_release(at, &unused))
            length = read_filler(at);
        if (!length) return -1;
        at += length;
    }
    return at < end ? bytes : -1;
}

/* Calls on several branches often jump forward to one epilogue. */
static const uint8_t *past_jump(const uint8_t *at, const uint8_t *end) {
    ptrdiff_t length = at[0] == SHORT_JUMP ? 2 : at[0] == LONG_JUMP ? 5 : 0;
    int32_t distance = at[1] < 0x80 ? at[1] : -1;
    if (at[0] == LONG_JUMP) memcpy(&distance, at + 1, sizeof distance);
    return length && distance >= 0 && distance < end - at - length ? at + length + distance : at;
}

ptrdiff_t arch_bytes_to_return_address(uintptr_t address, size_t size) {
    if (size <= 2 * LONGEST_PIECE) return -1;
    const uint8_t *at = (const uint8_t *)address;
    const uint8_t *end = at + size - 2 * LONGEST_PIECE;
    at = past_jump(at, end);
    ptrdiff_t bytes = read_epilogue(at, end);
    if (bytes >= 0) return bytes;
    ptrdiff_t arguments = 0; /* that were pushed for the call which returns here */
    for (size_t length = 1; length && at < end; at += length)
        if (!(length = read_release(at, &arguments))) length = read_pop(at, &arguments);
    for (; at < end && !(at[0] == LEAVE && at[1] == RETURN); at++) {
        /* Other pops, or a lone return, are more often parts of longer instructions. */
        bool can_start = at[0] == 0x48 || at[0] == 0x5b || at[0] == 0x5d || at[0] == 0x41;
        if (can_start && (bytes = read_epilogue(at, end)) > 0) return arguments + bytes;
    }
    return -1;
}
