/* file_reader.h: the checked, uncompressed bytes of a profile, for image.c alone.
 * Files are read, never mapped, so that one cut short under us gives an error and not SIGBUS. */
#pragma once
#include <stddef.h>

#include "base/alloc.h"
#include "base/error.h"
#include "format/profile.h"

struct file_reader {
    const char *name;
    int fd;             /* -1 once the bytes are in memory */
    const char *bytes;  /* the whole file, header included */
    char *unpacked;     /* `bytes`, if they are ours to free */
    char *packed;       /* in place of `bytes`: all that follows the header, as it is stored */
    VEC(size_t) blocks; /* where each sound one starts in `packed` */
    uint64_t size;
    uint64_t budget; /* the most that so small a file can honestly hold */
    struct profile_header header;
    bool running;
    bool corrupt; /* the compressed data ended in an error */
};

/* After either, even if it fails, call file_reader_close. */
bool file_reader_open(struct file_reader *file, const char *path, struct error *err);
bool file_reader_from_bytes(struct file_reader *file, const void *bytes, size_t size,
                            const char *name, struct error *err);
void file_reader_close(struct file_reader *file);

/* Reads what follows the header. Returns how many bytes there were. */
size_t file_reader_read(const struct file_reader *file, uint64_t offset, void *out, size_t size);
/* Brings `header.used` up to date, if the writer is running. */
void file_reader_refresh(struct file_reader *file);
