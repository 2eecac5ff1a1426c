/* none.h: the NONE event. The profile says which processes ran and how they ended, and no more. */
#pragma once
#include "cairn/source.h"
#include "runtime/util/compiler.h"

extern INTERNAL const struct cairn_source none_source;
