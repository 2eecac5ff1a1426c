/* site.h: what test programs need for their allocations to stay where the source puts them. */
#pragma once
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* A function that keeps its name and its own frame. */
#if __has_attribute(noclone)
#define SITE __attribute__((noinline, noclone, used))
#else
#define SITE __attribute__((noinline, used))
#endif

#define CHECK(condition)                                                            \
    do {                                                                            \
        if (!(condition)) {                                                         \
            fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition); \
            _exit(1);                                                               \
        }                                                                           \
    } while (0)

/* Stops the compiler from removing an allocation, or from making it a tail call. */
static inline __attribute__((always_inline)) void *keep(void *block) {
    __asm__ volatile("" : "+r"(block) : : "memory");
    return block;
}
