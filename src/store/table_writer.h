/* table_writer.h: writes a finished file of the profile's format: a compacted image, names, and so
 * on. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "base/bytes.h"
#include "base/error.h"

struct stored_table {
    uint32_t type;
    uint32_t record_size;
    size_t count;
    const void *records;
};

/* The most that a reader will unpack from `stored` compressed bytes. The writer keeps within it. */
static inline uint64_t tables_unpack_limit(uint64_t stored) { return (16U << 20) + 256 * stored; }

/* Writes a private file beside `path` and renames it there, so that a reader sees the old file or
 * the new one, and a symlink at `path` is replaced, not followed. A failure changes nothing.
 * Under RLIMIT_FSIZE, the caller must be ignoring SIGXFSZ. */
bool tables_write(const char *path, const struct stored_table *tables, size_t count,
                  struct error *err);
/* The same, for when someone is waiting: all but a small file is packed, not compressed. */
bool tables_write_quickly(const char *path, const struct stored_table *tables, size_t count,
                          struct error *err);
/* The bytes of such a file, compressed, for image_from_bytes. */
struct bytes tables_pack(const struct stored_table *tables, size_t count);
