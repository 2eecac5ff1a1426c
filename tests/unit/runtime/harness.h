/* harness.h: the real runtime inside a test, without its hooks and with no source running. It
 * records into a profile in a temporary folder. */
#pragma once
#include "../test.h"
#include "cairn/source.h"

/* The set-up and tear-down of a cmocka group. */
int runtime_start(void **state);
int runtime_stop(void **state);

/* A repeatable sequence of numbers below `limit`. */
uint64_t random_below(uint64_t *seed, uint64_t limit);

/* Fails unless the context is the complete path of these addresses, innermost first. */
void assert_path(cairn_context context, const uintptr_t *addresses, size_t count);
