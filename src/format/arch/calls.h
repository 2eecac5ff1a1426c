/* calls.h: where a call leads, and the slot that a PLT stub jumps through, read from machine code.
 *
 * The runtime reads its own process, and the tool reads files of either processor. So each function
 * takes the code apart from the address at which it runs. Each gives 0 for any other instruction.
 */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { X86_CALL_BYTES = 6 };

/* A 32-bit displacement, which counts from the end of its instruction. */
static inline uint64_t x86_relative(const uint8_t *displacement, uint64_t end) {
    int32_t distance;
    memcpy(&distance, displacement, sizeof distance);
    return end + (uint64_t)distance;
}

/* `code` is the bytes just before `end`. Gives the target of `call TARGET`, or with *is_slot the
 * slot of `call *SLOT(%rip)`. */
static inline uint64_t x86_call_target(const uint8_t code[X86_CALL_BYTES], uint64_t end,
                                       bool *is_slot) {
    *is_slot = code[0] == 0xff && code[1] == 0x15;
    return *is_slot || code[1] == 0xe8 ? x86_relative(code + 2, end) : 0;
}

/* A stub is `jmp *SLOT(%rip)`, perhaps after endbr64 and a bnd prefix. */
static inline uint64_t x86_stub_slot(const uint8_t *code, size_t size, uint64_t address) {
    size_t at = size > 4 && memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0;
    at += code[at] == 0xf2;
    size_t end = at + 2 + sizeof(int32_t);
    return end <= size && code[at] == 0xff && code[at + 1] == 0x25
               ? x86_relative(code + at + 2, address + end)
               : 0;
}

#define A64_LANDING_PAD 0xd503245fU /* bti c */

/* `bl TARGET` */
static inline uint64_t a64_call_target(uint32_t code, uint64_t address) {
    uint64_t words = (uint64_t)((code & 0x3ffffff) ^ 1 << 25) - (1 << 25);
    return code >> 26 == 0x25 ? address + 4 * words : 0;
}

/* After any landing pad, a stub starts with `adrp x16, PAGE; ldr x17, [x16, OFFSET]`. */
static inline uint64_t a64_stub_slot(uint32_t adrp, uint32_t ldr, uint64_t address) {
    if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211) return 0;
    uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
    uint64_t page = (address >> 12) + (pages ^ 1 << 20) - (1 << 20);
    return page << 12 | (ldr >> 10 & 0xfff) * sizeof page;
}
