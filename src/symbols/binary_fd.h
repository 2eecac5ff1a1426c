/* binary_fd.h: descriptors that keep a program's binaries open during a run, so that deleting or
 * replacing one loses no names. Each function returns a new descriptor, or -1; on a system where an
 * open file would get in the program's way, always -1. */
#pragma once
#include "store/image.h"

/* Whether its file was a memfd, or was deleted, when the process met it. Its size is then that up
 * to the end of its section headers, and its time is no time. */
static inline bool module_is_unlinked(const struct module_record *module) {
    return module->flags & MODULE_NO_FILE && module->file_size;
}

int binary_fd_open(const char *path);
/* The binary of one of the image's modules. `program_fd` may be -1. */
int binary_fd_find(const char *path, const struct module_record *module, int program_fd,
                   struct image *image);
/* `fd` may be -1. */
int binary_fd_duplicate(int fd);
/* A file with a copy of the bytes. */
int binary_fd_from_bytes(const char *bytes, size_t size);
