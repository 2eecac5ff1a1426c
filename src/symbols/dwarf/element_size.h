/* element_size.h: how large the elements of a standard container are, so that a report can turn the
 * size of its block into a number of them. */
#pragma once
#include "symbols/dwarf/die.h"

/* For a method of std::vector, or of Rust's Vec, VecDeque or hash table, given its entry and its
 * name. 0 for any other function, and if the unit does not define the type. */
uint32_t die_element_size(Dwarf_Die *function, const char *name);
