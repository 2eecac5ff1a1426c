/* instructions.h: the fields of A64 instructions, as the Arm architecture manual encodes them. */
#pragma once
#include "runtime/util/compiler.h"

typedef uint32_t __attribute__((may_alias)) instruction;

#define SYSTEM_CALL 0xd4000001U /* svc #0 */

ALWAYS_INLINE uint32_t field(instruction code, int lowest, int width) {
    return code >> lowest & ((1U << width) - 1);
}

ALWAYS_INLINE ptrdiff_t signed_field(instruction code, int lowest, int width) {
    ptrdiff_t sign = (ptrdiff_t)1 << (width - 1);
    return ((ptrdiff_t)field(code, lowest, width) ^ sign) - sign;
}

ALWAYS_INLINE uint32_t target_register(instruction code) { return field(code, 0, 5); }
ALWAYS_INLINE uint32_t base_register(instruction code) { return field(code, 5, 5); }

ALWAYS_INLINE bool is_direct_call(instruction code) { return (code & 0xfc000000) == 0x94000000; }
/* These include the forms that authenticate the register. */
ALWAYS_INLINE bool is_indirect_call(instruction code) { return (code & 0xfefff000) == 0xd63f0000; }
ALWAYS_INLINE bool is_indirect_jump(instruction code) { return (code & 0xfefff000) == 0xd61f0000; }
ALWAYS_INLINE bool is_return_jump(instruction code) { return (code & 0xfffff000) == 0xd65f0000; }
