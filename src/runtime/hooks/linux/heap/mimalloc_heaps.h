/* mimalloc_heaps.h: the heaps that a program makes with mimalloc, whose blocks count like any. */
#pragma once
#include "runtime/os/modules.h"

/* Does nothing unless the module is the first mimalloc. False if it could not be hooked. */
bool mimalloc_heaps_hook(os_module module);
