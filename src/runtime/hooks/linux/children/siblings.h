/* siblings.h: the runtimes for each C library, as format/runtimes.h lays them out. A loader that is
 * given another library's refuses to start the program. Context: as child_environment.h. */
#pragma once
#include "format/runtimes.h"
#include "runtime/util/text.h"

/* Where the one for that library would be, if it is installed with this one. */
void sibling_add_path(struct text *text, enum libc_kind kind);
/* More than the length of any such path. */
size_t sibling_path_size(void);
/* Which library a runtime is for, by its path. */
enum libc_kind sibling_kind(const char *path, size_t length);
