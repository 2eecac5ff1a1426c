/* modules.h: the executable and libraries in this process, and the symbols that bind them. */
#pragma once
#include "format/profile.h"
#include "runtime/os/os.h"

struct address_range {
    uintptr_t start, size;
};

ALWAYS_INLINE uintptr_t range_end(struct address_range range) { return range.start + range.size; }

ALWAYS_INLINE bool range_holds(struct address_range range, uintptr_t address) {
    return address - range.start < range.size;
}

/* The loader's own record of a module: the same for as long as the module stays loaded. The loader
 * frees it through the program's allocator when it unloads the module. */
typedef const void *os_module;

struct os_module_facts {
    struct module_record record; /* all but `path` */
    char path[OS_PATH_MAX];
    struct address_range extent;
    bool is_perishable; /* its file is of a kind that runs delete: just built, or a plugin */
    /* For a file that has no name any more, or never had one, as a memfd. Zeros otherwise. */
    struct {
        uint64_t inode;
        int descriptor; /* the program's own, if it loaded the module by one; or -1 */
    } unlinked;
    uintptr_t entry_point;
    uintptr_t unwind_index;            /* .eh_frame_hdr, or 0 */
    struct address_range unwind_range; /* readable memory around it and its entries */
    struct address_range unwind_table; /* set only if made in place of the index: see cfi.h */
};

/* NULL if the address is in no module. */
os_module os_module_at(uintptr_t address);
/* Whether that can be called while other threads are stopped. */
bool os_modules_need_no_lock(void);
/* `address` is any in the module. It allocates only for `unwind_table`, and uses a few KiB of
 * stack. */
void os_module_describe(os_module module, uintptr_t address, os_allocator *allocate,
                        struct os_module_facts *out);
/* Empty if the address is in no module. */
struct address_range os_module_extent(uintptr_t address);
/* The calling thread's storage for the thread-local variables of the module at this address. Empty
 * if it has none, or that is not known. It may take the loader's lock. */
struct address_range os_module_locals(uintptr_t address);
/* The executable segment that holds the address; empty if there is none. */
struct address_range os_code_around(uintptr_t address);
struct address_range os_loader_extent(void);
/* Given file addresses. */
typedef void os_function_visitor(void *context, const char *name, uint64_t address, uint64_t size);
/* Visits the functions that a module exports. */
void os_module_each_function(os_module module, os_function_visitor *visit, void *context);
/* Visits all that its file lists, if the list takes under `most` bytes. Returns the bytes read. */
size_t os_file_each_function(const struct os_module_facts *facts, size_t most,
                             os_function_visitor *visit, void *context);
/* Visits an unlinked file in pieces, from its start, until `visit` returns false. Returns its size,
 * or 0 if it is larger than `most` or could not be read whole. */
typedef bool os_piece_visitor(void *context, uint64_t offset, const void *bytes, size_t size);
size_t os_file_each_piece(const struct os_module_facts *facts, size_t most, os_piece_visitor *visit,
                          void *context);
/* Whether a stack ends at this return address although no unwind entry says so. */
bool os_is_coroutine_base(uintptr_t return_address);

/* The C library. */
os_module os_system_library(void);
/* NULL if the module does not define the function. */
void *os_module_function(os_module module, const char *name);
/* The executable's definition, exported or not, or else the first among the libraries that came
 * with it. NULL if there is none, or if it is not exported and the executable is stripped. This
 * uses 32 KiB of stack and may read a large file, so call it under the lock, not at start-up. */
void *os_program_function(const char *name);
/* The module that is searched before the runtime and defines the function, or NULL. */
os_module os_module_hiding(const char *name);
/* Visits the modules loaded at start-up that are searched after the runtime. */
void os_each_later_module(void (*visit)(os_module module));

bool os_module_came_at_start(os_module module);
/* The runtime's own path, as the loader was given it. */
const char *os_runtime_path(void);
/* True if the runtime was loaded into a running process, where its exported names bind nothing. */
bool os_runtime_came_late(void);
/* Returns when any load or unload that is under way has finished. */
void os_wait_for_loader(void);

/* Rebinding installs a hook without exporting it, by changing symbols and import slots. */
struct os_rebinding {
    const char *name;
    void *replacement; /* on Linux, NULL hides the name, but for strong references now bound */
    void **original;   /* set before the replacement can be called; left alone if there is none */
};

/* Makes all that is bound to these functions of `module`, or will be, call the replacements.
 * `loaded_too` includes the modules already loaded, and takes the loader's lock.
 * Rebinding twice changes nothing. False if some memory could not be made writable. */
bool os_rebind(os_module module, const struct os_rebinding *rebindings, size_t count,
               bool loaded_too);
/* The same, with `loaded_too`, but the module's calls to itself stay. Not on Windows. */
bool os_rebind_other_callers(os_module module, const struct os_rebinding *rebindings, size_t count);
/* After os_rebind: the same for the pointers through which the loader calls the allocator. */
bool os_rebind_loader(const struct os_rebinding *rebindings, size_t count);
/* Changes one module's calls alone, where they lead to the `original` that the caller has set, or
 * are not bound yet. Not on Windows. */
void os_rebind_imports(os_module module, const struct os_rebinding *rebindings, size_t count);
