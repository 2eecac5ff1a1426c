/* unlinked_file.h: reads a loaded module's file when no path leads to it: a memfd, or one that was
 * deleted. Its symbols and debug information are in no segment, and go when the process does.
 * Context: under the lock. Opens nothing of the program's, as closing it would drop its locks. */
#pragma once
#include "runtime/os/modules.h"

struct unlinked_file {
    int descriptor;            /* the program's; -1 if it has closed that */
    struct address_range view; /* otherwise, a mapping of ours */
};

/* False, with nothing to close, if there is no way to it. */
bool unlinked_file_open(struct unlinked_file *file, const struct os_module_facts *facts);
bool unlinked_file_read(const struct unlinked_file *file, void *out, size_t size, uint64_t offset);
void unlinked_file_close(struct unlinked_file *file);
