/* hooks.h: what the hooks on Windows share. */
#pragma once
#include "runtime/os/windows/system.h"

/* The hooks on one DLL's functions. */
struct hooked_library {
    const wchar_t *name;
    const struct os_rebinding *rebindings;
    size_t count;
    os_module module; /* while it is loaded */
    struct arch_jump *jumps;
    struct hooked_library *next;
};
#define HOOKED_LIBRARY(file, table) \
    { .name = (file), .rebindings = (table), .count = COUNT_OF(table) }

/* Hooks it now or whenever it is loaded, in every module, present or to come. These are called with
 * the loader's lock held. */
void rebind_library(struct hooked_library *library);
void rebind_after_load(os_module module);
void rebind_before_unload(os_module module);

/* Once each, at start-up. */
void watch_threads(void);
void watch_children(void);
