/* libc_code.h: finds the functions of system_calls.h in a C library that is stripped. */
#pragma once
#include "symbols/elf/elf_file.h"
#include "symbols/query.h"

/* Sets `is_system_call` in those of the queries without a symbol that are at a system call, or in a
 * function that pause() goes through to make its own. `libc` may be NULL. */
void libc_code_find_system_calls(const struct elf_file *libc, struct query *queries, size_t count);
