/* The runtime's own string functions. Those of libc can be replaced, by the program or by a
 * sanitizer whose replacements crash or allocate when the runtime starts before it has. Being
 * hidden, these take the runtime's calls and nobody else's. */
#include "runtime/util/compiler.h"

#define OWN(declaration)  \
    INTERNAL declaration; \
    declaration

typedef uint64_t any_word __attribute__((may_alias, aligned(1)));

/* Stops the compiler from turning a loop into a call to the function that it is in. */
#define OPAQUE(index) __asm__("" : "+r"(index))

OWN(void *memmove(void *to, const void *from, size_t size)) {
    char *target = to;
    const char *source = from;
    size_t i = 0;
    if ((uintptr_t)to - (uintptr_t)from < size) {
        for (i = size; i > 0; i--) {
            OPAQUE(i);
            target[i - 1] = source[i - 1];
        }
        return to;
    }
    for (; i + sizeof(any_word) <= size; i += sizeof(any_word)) {
        OPAQUE(i);
        *(any_word *)(target + i) = *(const any_word *)(source + i);
    }
    for (; i < size; i++) {
        OPAQUE(i);
        target[i] = source[i];
    }
    return to;
}

INTERNAL void *memcpy(void *to, const void *from, size_t size) __attribute__((alias("memmove")));

OWN(void *memset(void *to, int byte, size_t size)) {
    size_t i = 0;
    for (; i + sizeof(any_word) <= size; i += sizeof(any_word)) {
        OPAQUE(i);
        *(any_word *)((char *)to + i) = (uint8_t)byte * (UINT64_MAX / 255);
    }
    for (; i < size; i++) {
        OPAQUE(i);
        ((char *)to)[i] = (char)byte;
    }
    return to;
}

OWN(int memcmp(const void *a, const void *b, size_t size)) {
    int difference = 0;
    for (size_t i = 0; i < size && !difference; i++)
        difference = ((const uint8_t *)a)[i] - ((const uint8_t *)b)[i];
    return difference;
}

INTERNAL int bcmp(const void *a, const void *b, size_t size) __attribute__((alias("memcmp")));

OWN(void *memchr(const void *bytes, int byte, size_t size)) {
    for (size_t i = 0; i < size; i++)
        if (((const uint8_t *)bytes)[i] == (uint8_t)byte) return (char *)bytes + i;
    return NULL;
}

OWN(void *memrchr(const void *bytes, int byte, size_t size)) {
    while (size-- > 0)
        if (((const uint8_t *)bytes)[size] == (uint8_t)byte) return (char *)bytes + size;
    return NULL;
}

OWN(size_t strnlen(const char *string, size_t most)) {
    size_t length = 0;
    for (; length < most && string[length]; length++) OPAQUE(length);
    return length;
}

OWN(size_t strlen(const char *string)) { return strnlen(string, PTRDIFF_MAX); }

OWN(int strncmp(const char *a, const char *b, size_t most)) {
    size_t i = 0;
    while (i < most && a[i] && a[i] == b[i]) i++;
    return i < most ? (uint8_t)a[i] - (uint8_t)b[i] : 0;
}

OWN(int strcmp(const char *a, const char *b)) { return strncmp(a, b, PTRDIFF_MAX); }

OWN(char *strchr(const char *string, int letter)) {
    while (*string && *string != (char)letter) string++;
    return *string == (char)letter ? (char *)string : NULL;
}

OWN(char *strrchr(const char *string, int letter)) {
    return memrchr(string, letter, strlen(string) + 1);
}

OWN(char *strstr(const char *string, const char *part)) {
    for (size_t length = strlen(part); strncmp(string, part, length) != 0; string++)
        if (!*string) return NULL;
    return (char *)string;
}

static size_t span(const char *string, const char *letters, bool inside) {
    size_t length = 0;
    while (string[length] && (strchr(letters, string[length]) != NULL) == inside) length++;
    return length;
}

OWN(size_t strspn(const char *string, const char *letters)) { return span(string, letters, true); }
OWN(size_t strcspn(const char *string, const char *letters)) {
    return span(string, letters, false);
}
