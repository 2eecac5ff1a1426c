/* cursor.h: DWARF's encodings, read from bytes that may be damaged. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Reads past the end give zeros. */
struct cursor {
    const uint8_t *at, *end;
};

static inline struct cursor cursor_of(const void *bytes, size_t size) {
    return (struct cursor){bytes, (const uint8_t *)bytes + size};
}

static inline struct cursor take(struct cursor *cursor, uint64_t size) {
    const uint8_t *start = cursor->at;
    cursor->at = size < (uint64_t)(cursor->end - start) ? start + size : cursor->end;
    return (struct cursor){start, cursor->at};
}

static inline uint64_t read_fixed(struct cursor *cursor, unsigned size) {
    uint64_t value = 0;
    for (unsigned i = 0; i < size && cursor->at < cursor->end; i++)
        value |= (uint64_t)*cursor->at++ << 8 * i;
    return value;
}

static inline uint64_t read_leb128(struct cursor *cursor, bool is_signed) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = read_fixed(cursor, 1);
        value |= (byte & 0x7f) << shift;
        if (byte & 0x80) continue;
        return is_signed && byte & 0x40 && shift < 57 ? value | UINT64_MAX << (shift + 7) : value;
    }
    return value;
}

static inline const char *read_string(struct cursor *cursor) {
    const uint8_t *start = cursor->at;
    const uint8_t *end = start < cursor->end ? memchr(start, 0, cursor->end - start) : NULL;
    cursor->at = end ? end + 1 : cursor->end;
    return end ? (const char *)start : NULL;
}
