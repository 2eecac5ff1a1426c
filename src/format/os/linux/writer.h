/* writer.h: the fields of struct profile_writer, as both sides take them from /proc. */
#pragma once
#include <string.h>

#include "format/hash.h"
#include "format/os/linux/proc.h"

#define WRITER_BOOT_FILE "/proc/sys/kernel/random/boot_id"
#define WRITER_NAMESPACE_FILE "/proc/self/ns/pid"
/* The inode of the PID namespace that is outside every container. */
#define FIRST_PID_NAMESPACE 0xeffffffcU

enum { WRITER_STAT_SIZE = 1280 }; /* holds /proc/PID/stat */

/* From the line in WRITER_BOOT_FILE. Never 0. */
static inline uint32_t writer_boot(const char *line) {
    return (uint32_t)(bytes_hash(HASH_START, line, strcspn(line, "\n")) >> 32) | 1;
}

/* From the text of /proc/PID/stat, or 0. */
static inline uint32_t writer_start(const char *stat) {
    return (uint32_t)stat_number(stat, STAT_START);
}
