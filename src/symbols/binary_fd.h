/* binary_fd.h: a binary kept open during a run, so that deleting or replacing it loses no names.
 * Where holding a file would get in the program's way, none is ever held. */
#pragma once
#include "store/image.h"

struct held_file;

/* Whether its file was a memfd, or was deleted, when the process met it. Its size is then that up
 * to the end of its section headers, and its time is no time. */
static inline bool module_is_unlinked(const struct module_record *module) {
    return module->flags & MODULE_NO_FILE && module->file_size;
}

/* NULL if it cannot be held. */
struct held_file *held_open(const char *path);
/* The binary of one of the image's modules, or NULL. `program` may be NULL. */
struct held_file *held_find(const char *path, const struct module_record *module,
                            const struct held_file *program, struct image *image);
/* A new descriptor for the file; -1 for NULL. */
int held_duplicate(const struct held_file *held);
/* A descriptor for a copy of the bytes, or -1. */
int held_from_bytes(const char *bytes, size_t size);
void held_close(struct held_file *held);
