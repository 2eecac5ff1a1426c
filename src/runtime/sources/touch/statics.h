/* statics.h: the static variable, or the part of a module, that holds an address.
 * Context: inside cairn; safe in a signal handler. */
#pragma once
#include "runtime/sources/touch/range_map.h"

/* Variables of `threshold` bytes and up are followed page by page. */
void statics_start(uint64_t threshold);
/* False if the address is in no module. */
bool statics_find(uintptr_t address, struct object *out);
