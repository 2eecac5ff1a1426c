/* allocators.h: the allocation functions that a frame can be known to call. A call path ends at
 * that call, and a suppression rule may name the function. */
#pragma once

/* X(id, symbol). Position is a bit's number in the file format: append only. */
#define ALLOCATOR_FUNCTIONS(X)                                      \
    X(OTHER, "") /* any other function, or one that is not known */ \
    X(MALLOC, "malloc")                                             \
    X(CALLOC, "calloc")                                             \
    X(REALLOC, "realloc")                                           \
    X(REALLOCARRAY, "reallocarray")                                 \
    X(MEMALIGN, "memalign")                                         \
    X(POSIX_MEMALIGN, "posix_memalign")                             \
    X(ALIGNED_ALLOC, "aligned_alloc")                               \
    X(VALLOC, "valloc")                                             \
    X(PVALLOC, "pvalloc")                                           \
    X(NEW, "_Znwm")                                                 \
    X(NEW_NOTHROW, "_ZnwmRKSt9nothrow_t")                           \
    X(NEW_ALIGNED, "_ZnwmSt11align_val_t")                          \
    X(NEW_ALIGNED_NOTHROW, "_ZnwmSt11align_val_tRKSt9nothrow_t")    \
    X(NEW_ARRAY, "_Znam")                                           \
    X(NEW_ARRAY_NOTHROW, "_ZnamRKSt9nothrow_t")                     \
    X(NEW_ARRAY_ALIGNED, "_ZnamSt11align_val_t")                    \
    X(NEW_ARRAY_ALIGNED_NOTHROW, "_ZnamSt11align_val_tRKSt9nothrow_t")

#define AS_ENUM(id, symbol) ALLOCATOR_##id,
enum allocator_function { ALLOCATOR_FUNCTIONS(AS_ENUM) ALLOCATOR_COUNT };
#undef AS_ENUM

#define ALLOCATOR_BIT(function) (1U << (function))
enum {
    ANY_ALLOCATOR = ALLOCATOR_BIT(ALLOCATOR_COUNT) - ALLOCATOR_BIT(ALLOCATOR_MALLOC),
    ANY_NEW = ALLOCATOR_BIT(ALLOCATOR_NEW_ARRAY_ALIGNED_NOTHROW + 1) - ALLOCATOR_BIT(ALLOCATOR_NEW),
};

/* A call of operator new is usually not the end of a path, as that function calls malloc. The bits
 * for such calls are shifted by this much, into the top byte. */
enum { ALLOCATOR_NEW_FRAME_SHIFT = 24 - ALLOCATOR_NEW };

static inline const char *allocator_symbol(enum allocator_function function) {
#define AS_TEXT(id, symbol) symbol,
    static const char *const symbols[] = {ALLOCATOR_FUNCTIONS(AS_TEXT)};
#undef AS_TEXT
    return symbols[function];
}
