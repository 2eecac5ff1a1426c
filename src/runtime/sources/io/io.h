/* io.h: the IO event, which counts the bytes that the program's calls read and write. */
#pragma once
#include "cairn/source.h"
#include "runtime/util/compiler.h"

extern INTERNAL const struct cairn_source io_source;
