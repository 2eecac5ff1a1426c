/* own_blocks.h: the blocks that Windows and its C runtimes allocate for themselves. */
#pragma once
#include "runtime/sources/leaks/scan.h"

bool is_system_module(os_module module);
/* Takes them for roots, as the program cannot free them: those with none of its code on their call
 * path, and those that the system keeps behind encoded pointers. */
void follow_systems_own_blocks(struct scan *scan);
