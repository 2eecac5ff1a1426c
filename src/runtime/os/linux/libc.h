/* libc.h: what differs between C libraries. The folders glibc/ and musl/ each supply all of it, and
 * the C library's structures of os/space.h. */
#pragma once
#include <link.h>
#include <stdio.h>

#include "libc_traits.h"
#include "runtime/os/modules.h"

/* The executable's record, which heads the loader's list. */
ALWAYS_INLINE const struct link_map *first_module(void) { return libc_debug()->r_map; }

/* Where the kernel left the argument count, which the arguments and the environment follow. */
const uintptr_t *libc_initial_stack(void);
/* From each new thread, before the program's routine. */
void libc_notice_thread_start(void);
/* The calling thread's stack, unless it is the first thread. If only the top is known, it is empty
 * and lies there. */
struct address_range libc_thread_stack(void);
/* The module that frees the records of modules that it unloads; empty if none does. */
struct address_range libc_loader_extent(void);
/* What a hook is to call in place of the library's own `function`; usually that same function. */
void *libc_function_to_call(const char *name, void *function);

/* Has lifecycle_end called after the program's last exit handler and destructor. */
void libc_watch_exit(void);

bool libc_stream_has_file(const FILE *stream);
/* How many bytes can be read or written with no system call. */
ptrdiff_t libc_stream_room(const FILE *stream, bool is_input);
