/* writer.h: the fields of struct profile_writer, as both sides take them from /proc. */
#pragma once
#include <string.h>

#include "format/hash.h"

#define WRITER_BOOT_FILE "/proc/sys/kernel/random/boot_id"
#define WRITER_NAMESPACE_FILE "/proc/self/ns/pid"
/* The inode of the PID namespace that is outside every container. */
#define FIRST_PID_NAMESPACE 0xeffffffcU

enum { WRITER_STAT_SIZE = 1280 }; /* holds /proc/PID/stat */

/* From the line in WRITER_BOOT_FILE. Never 0. */
static inline uint32_t writer_boot(const char *line) {
    return (uint32_t)(bytes_hash(HASH_START, line, strcspn(line, "\n")) >> 32) | 1;
}

/* From the text of /proc/PID/stat, or 0. The program's name, in parentheses, may hold anything. */
static inline uint32_t writer_start(const char *stat) {
    enum { NAME_FIELD = 2, START_FIELD = 22 };
    const char *at = strrchr(stat, ')');
    for (int field = NAME_FIELD; at && field < START_FIELD; field++) at = strchr(at + 1, ' ');
    uint32_t ticks = 0;
    while (at && *++at >= '0' && *at <= '9') ticks = ticks * 10 + (uint32_t)(*at - '0');
    return ticks;
}
