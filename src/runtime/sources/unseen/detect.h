/* detect.h: finding allocators whose calls reach no hook (see heap/unseen.h). Each gives itself
 * away by what it asks of the C library, and only then are its module's constants read to confirm
 * it. */
#pragma once
#include "runtime/os/contents.h"
#include "runtime/sources/heap/unseen.h"

/* For hooks. Context: outside cairn. */

void detect_variable_read(const char *name);
/* What getenv is to answer for a variable that is not set: NULL, unless GLib itself asks for
 * G_SLICE and every block is being recorded. */
const char *glib_default_setting(const char *name);
/* By a library that was loaded late. */
void detect_key_created(uintptr_t destructor);
/* `handle` is what dlclose was given. If this returns true, the other must follow the call. */
bool detect_before_unload(const void *handle);
void detect_after_unload(void);

/* For this folder. Context: inside cairn, while the heap is being recorded. */

void detect_report(enum unseen_allocator allocator, os_module module);

/* Reports the module once it uses mimalloc, if it holds that. Unless the module `is_starting`, this
 * may take the loader's lock. Context: under the runtime's lock. */
void mimalloc_watch(os_module module, bool is_starting);

/* Before the executable's main. Context: under the runtime's lock. */
void rust_watch_start(void);
/* Once the module has had its chance to allocate. Context: under the runtime's lock. */
void rust_judge(os_module module);
