/* source_version.h: tells whether a source file is still the one that was compiled, as a line
 * number means nothing in any other. A version is one word, which is stored with the names:
 *
 *   0               unknown
 *   top bit set     63 bits of the MD5 of its contents
 *   otherwise       a time, in Unix nanoseconds, after which it must not have been written
 */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SOURCE_CHECKSUM (UINT64_C(1) << 63)
/* A time that every file is newer than. */
#define SOURCE_CHANGED UINT64_C(1)

/* From the digest's first eight bytes, read as little-endian. */
static inline uint64_t source_version_from_md5(uint64_t start) {
    return start ? start | SOURCE_CHECKSUM : 0;
}

/* In Unix nanoseconds; 0 if it is missing. */
uint64_t file_modified_ns(const char *path);
/* For a file of which the compiler left no checksum. If it is no newer than the binary, this takes
 * one now, so that the file is still recognised in a later checkout. */
uint64_t source_version_now(const char *path, uint64_t built_ns);
/* The version that satisfies both. The order in which several are joined does not matter. */
uint64_t source_version_join(uint64_t left, uint64_t right);

/* Where a line table has code. Both count from 1. */
struct source_position {
    uint32_t line, column;
};

/* Whether lines have evidently moved since the positions were recorded. Times cannot show that of a
 * binary that was copied, or linked from an old object, after the edit. */
bool source_contradicts(const char *path, const struct source_position *positions, size_t count);

enum source_state { SOURCE_MISSING, SOURCE_SAME, SOURCE_NEWER, SOURCE_DIFFERS };
/* If the file has that version, `*text` is its contents, which the caller frees; or else NULL. */
enum source_state source_version_read(const char *path, uint64_t version, char **text);
