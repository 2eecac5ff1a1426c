/* jit.h: the names of a process's generated code, taken from its perf map file. A reader adds these
 * tables, and the launcher saves them with the profile. */
#pragma once
#include <stdint.h>

/* One for each frame in no module, by rising address. */
struct jit_name_record {
    uint64_t address;
    uint32_t name;       /* index in TABLE_JIT_TEXT, where it ends with NUL; 0 if it has none */
    uint32_t was_reused; /* 1 if other code had the address earlier */
};
