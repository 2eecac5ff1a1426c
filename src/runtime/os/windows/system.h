/* system.h: what the files of this folder share.
 *
 * The core's `errno` is GetLastError here: the runtime calls no C library, so a program's errno is
 * out of its reach. Under the runtime's lock nothing may use the process's heap, as a program may
 * allocate while it holds that heap's lock; only start-up, which has one thread, is exempt. */
#pragma once
#include <windows.h>
#include <winternl.h>

#include "runtime/os/space.h"

ALWAYS_INLINE TEB *current_teb(void) { return arch_teb_word(ARCH_TEB_SELF); }

static inline void put_back_last_error(const DWORD *saved) { SetLastError(*saved); }
/* Until the end of the block. */
#define KEEP_LAST_ERROR \
    __attribute__((cleanup(put_back_last_error), unused)) const DWORD last_error = GetLastError()

/* A function of ntdll.dll that has no import library. */
#define NTDLL_FUNCTION(name) os_module_function(os_system_library(), name)

/* process.c */

/* Always terminated; "" if it does not fit. Paths get forward slashes. */
void to_utf8(const wchar_t *text, size_t length, char *out, size_t size);
void path_to_utf8(const wchar_t *path, size_t length, char *out, size_t size);
/* In full, with backslashes, and marked so as to have no limit on its length if it needs that. */
bool path_from_utf8(const char *path, wchar_t out[OS_PATH_MAX]);
const wchar_t *runtime_path(void);

/* payload.c */

/* Once: undoes the injection's change to the program's header, and gives the settings that came
 * with it, as strings that end with an empty one. */
const char *payload_open(void);

/* libraries.c */

/* The calling thread's errno in each C runtime that a library of os_library_open may use. */
struct errnos {
    int *places[2];
    int values[2];
};
/* Also reads them. It may allocate. */
void errnos_find(struct errnos *errnos);
void errnos_read(struct errnos *errnos);
void errnos_put_back(const struct errnos *errnos);

/* locals.c */

/* Before any thread-local variable is used. False if the process has no slot for them.
 * Threads for which there is no memory share one copy, and each first calls `on_shared`. */
bool locals_start(os_allocator *allocator, void (*on_shared)(void));
/* Where they lie for the thread with this environment block; 0 if it has used none. */
uintptr_t locals_of(const void *environment_block);

/* thread.c */

/* From a thread that is ending. */
void thread_notice_end(void);

/* image.c: a module's headers and tables, which the loader has checked. */

const IMAGE_NT_HEADERS64 *image_headers(os_module module);
/* Empty if there is none. */
struct address_range image_directory(os_module module, unsigned index);
/* Where the function's offset is kept; NULL if it is not exported, or is another module's. */
DWORD *image_export(os_module module, const char *name);

/* loader.c: all but the last need the loader's lock, or the other threads stopped. */

/* The callbacks run under that lock: before a DLL's first instruction, and after its last. */
void loader_start(void (*after_load)(os_module module), void (*before_unload)(os_module module));
/* By file name, in any case; NULL if it is not loaded. */
os_module loader_module_named(const wchar_t *name);
void loader_each_module(void (*visit)(os_module module));
/* As the loader has it. */
const UNICODE_STRING *loader_path_of(os_module module);

/* stop_the_world.c: the process's heaps, which a leak scan walks while the other threads are
 * stopped. */

enum { MAX_HEAPS = 4096 };

/* The hooks on RtlLockHeap and RtlUnlockHeap keep this. */
struct heap_locks {
    unsigned held;                              /* by the program */
    BOOLEAN (*lock)(HANDLE), (*unlock)(HANDLE); /* the real functions */
};
extern INTERNAL struct heap_locks heap_locks;

/* As they were when the threads stopped, or are now if there are none to stop. NULL if there are
 * too many, or the program holds the lock of one. */
const HANDLE *heaps_to_walk(size_t *count);
