/* mmap.h: the MMAP event, which counts the program's own mappings. */
#pragma once
#include "cairn/source.h"
#include "runtime/util/compiler.h"

extern INTERNAL const struct cairn_source mmap_source;
