/* libc_traits.h: the facts about glibc that are needed at compile time. */
#pragma once
#include <link.h>

#include "format/runtimes.h"
#include "runtime/util/compiler.h"

#define LIBC_KIND LIBC_GLIBC
/* A function that no other library defines. */
#define LIBC_LANDMARK "gnu_get_libc_version"
/* The signal that cancels threads. */
enum { LIBC_CANCEL_SIGNAL = 32 };
/* The signal by which setuid reaches every thread. */
enum { LIBC_BROADCAST_SIGNAL = 33 };

ALWAYS_INLINE const struct r_debug *libc_debug(void) { return &_r_debug; }
