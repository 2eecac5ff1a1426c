/* copy.h: a new file that is written once, in any order. Failures are errno values, as in file.h;
 * no call raises a signal. */
#pragma once
#include "runtime/os/file.h"

#define TEMPORARY_SUFFIX ".draft"

struct os_copy {
    char path[OS_PATH_MAX];
    long descriptor;
};

/* Growing any file past this would raise SIGXFSZ. */
uint64_t os_file_size_limit(void);

/* Creates `copy->path`, to hold `size` bytes. Fails if the name is taken. */
int os_copy_create(struct os_copy *copy, uint64_t size);
bool os_copy_write(struct os_copy *copy, uint64_t offset, const void *bytes, size_t size);
/* Removes the file unless `keep`. */
void os_copy_close(struct os_copy *copy, bool keep);

/* The same for a file that is to replace the one at `path`, if `is_whole`. */
int os_copy_create_temporary(struct os_copy *copy, const char *path, uint64_t size);
bool os_copy_replace(struct os_copy *copy, bool is_whole, const char *path);

/* The bytes that one os_file_append gave, from their offset in the file. */
static inline const void *os_file_at(const struct os_file *file, uint64_t offset) {
    const struct os_file_window *window = &file->windows[file->window_count - 1];
    while (window->offset > offset) window--;
    return window->start + (offset - window->offset);
}
