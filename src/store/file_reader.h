/* file_reader.h: the checked, uncompressed bytes of a profile, for image.c alone.
 * Files are read, never mapped, so that one cut short under us gives an error and not SIGBUS. */
#pragma once
#include <stddef.h>

#include "base/alloc.h"
#include "base/error.h"
#include "format/profile.h"

struct source {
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

/* After either, even if it fails, call source_close. */
bool source_open(struct source *source, const char *path, struct error *err);
bool source_from_bytes(struct source *source, const void *bytes, size_t size, const char *name,
                       struct error *err);
void source_close(struct source *source);

/* Reads what follows the header. Returns how many bytes there were. */
size_t source_read(const struct source *source, uint64_t offset, void *out, size_t size);
/* Brings `header.used` up to date, if the writer is running. */
void source_refresh(struct source *source);
