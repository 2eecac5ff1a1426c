/* text_file.h: reading a small file of the user's. Context: any. */
#pragma once
#include "runtime/os/os.h"

struct os_text {
    const char *text;    /* ends with NUL; NULL on failure */
    const char *failure; /* why, in a few words that are never freed */
};

/* A pipe is refused, as reading it would take the program's data. */
struct os_text os_read_text(const char *path, size_t most, os_allocator *allocate);
