/* text.h: the little text handling that the runtime needs, free of locales, locks and errno. */
#pragma once
#include <string.h>

#include "runtime/util/compiler.h"

/* A bounded string under construction, always terminated. */
struct text {
    char *start;
    size_t length, size;
    bool cut;
};

static inline struct text text_in(char *buffer, size_t size) {
    buffer[0] = '\0';
    return (struct text){.start = buffer, .size = size};
}

static inline void text_add_bytes(struct text *text, const char *bytes, size_t length) {
    size_t kept = smaller(length, text->size - 1 - text->length);
    memcpy(text->start + text->length, bytes, kept);
    text->length += kept;
    text->start[text->length] = '\0';
    text->cut |= kept < length;
}

static inline void text_add(struct text *text, const char *string) {
    text_add_bytes(text, string, strlen(string));
}

static inline void text_add_number(struct text *text, uint64_t number) {
    char digits[20] = {0};
    size_t first = sizeof digits;
    do {
        digits[--first] = (char)('0' + number % 10);
        number /= 10;
    } while (number);
    text_add_bytes(text, digits + first, sizeof digits - first);
}

/* Reads the digits at *at, in base 10 or 16, and moves past them. Saturates. */
static inline uint64_t text_read_number(const char **at, unsigned base) {
    for (uint64_t number = 0;; ++*at) {
        unsigned digit = (unsigned char)**at - '0';
        if (digit > 9) digit = **at >= 'a' ? (unsigned)**at - 'a' + 10 : base;
        if (digit >= base) return number;
        number = number > (UINT64_MAX - digit) / base ? UINT64_MAX : number * base + digit;
    }
}

/* What follows the prefix, or NULL if the string does not start with it. */
static inline const char *text_after(const char *string, const char *prefix) {
    size_t length = strlen(prefix);
    return strncmp(string, prefix, length) == 0 ? string + length : NULL;
}

static inline bool text_ends_with(const char *string, const char *suffix) {
    size_t length = strlen(string);
    return length >= strlen(suffix) && strcmp(string + length - strlen(suffix), suffix) == 0;
}

static inline const char *text_base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* The value in a NAME=value entry, or NULL if the entry has another name. */
static inline const char *text_value_of(const char *entry, const char *name) {
    const char *rest = text_after(entry, name);
    return rest && *rest == '=' ? rest + 1 : NULL;
}
