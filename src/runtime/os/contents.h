/* contents.h: what a loaded module holds, for telling which code was linked into it. It is all read
 * from memory, so it is there in a stripped binary too. Context: any; none takes a lock. */
#pragma once
#include "runtime/os/modules.h"

os_module os_executable(void);
/* The one that was loaded next, or NULL. Nothing may be unloaded meanwhile. */
os_module os_module_after(os_module module);
/* Whether this is the record of a module that is loaded and relocated. It may be any address. */
bool os_module_is_ready(os_module module);
/* Some address in it. */
uintptr_t os_module_address(os_module module);
/* The last part of its path, cut to fit. Uses a few KiB of stack. */
void os_module_name(os_module module, char *out, size_t size);

bool os_module_imports(os_module module, const char *name);
/* Whether the text is among its constants. `near` is a constant to start from, or NULL. This may
 * read megabytes, so ask only once cheaper evidence points to the module. */
bool os_module_holds_text(os_module module, const char *near, const char *text);
/* The first values of its thread-local variables, but for those that are zero. */
struct address_range os_module_initial_locals(os_module module);
/* Whether the whole range is readable memory of the module. */
bool os_module_holds_range(os_module module, struct address_range range);

/* Makes this module alone call the replacement. False if it does not import the function, or could
 * not be changed. Context: under the runtime's lock. */
bool os_redirect_import(os_module module, const char *name, void *replacement);

/* In run-time addresses. Both are empty unless the segment is writable. */
struct os_data_segment {
    struct address_range whole;
    struct address_range zeroed; /* its anonymous end, which no file backs */
};
struct os_data_segment os_data_segment_at(os_module module, uintptr_t address);

/* Visits the variables of at least `least` bytes, with their file addresses, if the file is still
 * the one that `record` describes. False if it has no full symbol table, so that there may be
 * others. Uses 32 KiB of stack. */
bool os_each_variable(const char *path, const struct module_record *record, size_t least,
                      void (*visit)(void *context, struct address_range variable), void *context);
