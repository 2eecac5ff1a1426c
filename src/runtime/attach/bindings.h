/* bindings.h: puts the heap's hooks in front of the allocator of a process that started without
 * them, and takes them away again. The hooks stay callable for good, since the program may have
 * copied their addresses. Context: one thread at a time, holding no lock of cairn or the loader. */
#pragma once
#include "runtime/util/compiler.h"

/* False if some memory could not be made writable. */
bool bindings_install(void);
void bindings_remove(void);
