/* mimalloc_heaps.h: the heaps that a program makes with mimalloc, whose blocks count like any. */
#pragma once
#include "runtime/os/modules.h"

/* Does nothing unless the module is the first mimalloc. False if it could not be hooked. */
bool mimalloc_heaps_hook(os_module module);

/* Memory that the program has handed to mimalloc for good. Unused places are empty. */
enum { MIMALLOC_MAX_ARENAS = 160 };
extern INTERNAL struct address_range mimalloc_given_arenas[MIMALLOC_MAX_ARENAS];
