/* libc_traits.h: the facts about musl that are needed at compile time. */
#pragma once
#include <link.h>

#include "format/runtimes.h"
#include "runtime/util/compiler.h"

#define LIBC_KIND LIBC_MUSL
/* A function that no other library defines. */
#define LIBC_LANDMARK "__dls3"
/* The signal that cancels threads. The one before it would be taken for a tick by timer threads. */
enum { LIBC_CANCEL_SIGNAL = 33 };
/* The signal by which setuid reaches every thread. */
enum { LIBC_BROADCAST_SIGNAL = 34 };

extern const struct r_debug *_dl_debug_addr;
extern INTERNAL ElfW(Dyn) _DYNAMIC[];

ALWAYS_INLINE const struct r_debug *libc_debug(void) { return _dl_debug_addr; }
