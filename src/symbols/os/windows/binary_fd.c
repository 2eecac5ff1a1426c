/* binary_fd.c: none is kept, as a program could not replace a binary that we had open. */
#include "symbols/binary_fd.h"

int binary_fd_open(const char *path) { return (void)path, -1; }
int binary_fd_duplicate(int fd) { return (void)fd, -1; }
int binary_fd_from_bytes(const char *bytes, size_t size) { return (void)bytes, (void)size, -1; }

int binary_fd_find(const char *path, const struct module_record *module, int program_fd,
                   struct image *image) {
    return (void)path, (void)module, (void)program_fd, (void)image, -1;
}
