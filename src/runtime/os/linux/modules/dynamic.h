/* dynamic.h: a loaded module's dynamic symbols, read in place. dlsym would take the loader's lock,
 * allocate, and leave its failures for the program's next dlerror. */
#pragma once
#include <link.h>

#include "runtime/os/modules.h"

struct dynamic {
    uintptr_t bias;
    ElfW(Sym) * symbols;
    const char *strings;
    const ElfW(Half) * versions;
    const uint32_t *gnu_hash, *sysv_hash;
    struct relocations {
        const ElfW(Rela) * items;
        size_t count;
    } relocations[2];      /* of data, and of the PLT */
    size_t relative_count; /* these come first in the data's, and are most of a large library's */
};

struct dynamic dynamic_read(uintptr_t bias, const ElfW(Dyn) * section);
struct dynamic dynamic_of(const struct link_map *module);
size_t dynamic_symbol_count(const struct dynamic *dynamic);
/* Whether it needs the symbol from another module. */
bool dynamic_imports(const struct dynamic *dynamic, const char *name);
bool dynamic_is_function(const ElfW(Sym) * symbol);
/* The default version of a function that the module defines, or NULL. */
ElfW(Sym) * dynamic_find(const struct dynamic *dynamic, const char *name);
/* Any version of it that has this value. */
ElfW(Sym) * dynamic_find_at(const struct dynamic *dynamic, const char *name, uintptr_t value);
void *dynamic_address(const struct dynamic *dynamic, const ElfW(Sym) * symbol);

struct segments {
    const ElfW(Phdr) * items;
    size_t count;
    uintptr_t entry_point; /* a file address */
};

/* `address` is any in the module. None if its headers cannot be found. */
struct segments segments_of(const struct link_map *module, uintptr_t address);
/* The module's next writable segment after `previous`, or its first if that is NULL; or NULL. */
const ElfW(Phdr) *
    next_writable_segment(const struct link_map *module, const ElfW(Phdr) * previous);
/* The segment of this type that holds a file address, or NULL. */
const ElfW(Phdr) * segment_holding(struct segments segments, uint32_t type, uintptr_t address);
/* libc's own dl_iterate_phdr: a sanitizer's replacement crashes until the sanitizer has started. */
void loader_each_module(int (*visit)(struct dl_phdr_info *info, size_t size, void *argument),
                        void *argument);

/* Under the runtime's lock. For a module with no .eh_frame_hdr, as Debian's musl-gcc links them:
 * fills in the three unwind fields, given the extent, if it has any entries. */
void make_unwind_table(struct segments segments, uintptr_t bias, os_allocator *allocate,
                       struct os_module_facts *facts);
