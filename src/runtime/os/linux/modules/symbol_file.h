/* symbol_file.h: the symbol table in a module's file. Safe in a signal handler.
 * A file that has a name is read, not mapped: that adds nothing to the resident size, and cannot
 * raise SIGBUS. */
#pragma once
#include <link.h>

#include "runtime/os/linux/modules/unlinked_file.h"

struct symbol_file {
    long fd; /* -1 if it is unlinked */
    struct unlinked_file unlinked;
    ElfW(Shdr) symbols, names; /* the full table if there is one, or else the dynamic one */
};

/* False, with nothing to close, unless the file is still the one that `record` describes. */
bool symbol_file_open(struct symbol_file *file, const char *path,
                      const struct module_record *record);
/* The same for whichever file has the path now. */
bool symbol_file_open_unchecked(struct symbol_file *file, const char *path);
bool symbol_file_read(const struct symbol_file *file, void *out, size_t size, uint64_t offset);
void symbol_file_close(struct symbol_file *file);
