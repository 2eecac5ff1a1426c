/* binary_fd.c: none is held. A program could not replace a binary that we had open. */
#include "symbols/binary_fd.h"

struct held_file *held_open(const char *path) {
    return (void)path, NULL;
}

struct held_file *held_find(const char *path, const struct module_record *module,
                            const struct held_file *program, struct image *image) {
    return (void)path, (void)module, (void)program, (void)image, NULL;
}

int held_duplicate(const struct held_file *held) { return (void)held, -1; }

int held_from_bytes(const char *bytes, size_t size) { return (void)bytes, (void)size, -1; }

void held_close(struct held_file *held) { (void)held; }
