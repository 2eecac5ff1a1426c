/* compiler.h: the attributes and atomic operations that the runtime uses throughout. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
#define COLD __attribute__((cold, noinline))
#define EXPORTED __attribute__((visibility("default")))
/* On a declaration, lets other files reach a variable without going through a table. */
#define INTERNAL __attribute__((visibility("hidden")))
/* On a large variable that is mostly left untouched. The linker sorts by alignment, so the small
 * ones then share a few pages, and each page saved is a fault saved in every process. */
#define SPARSE __attribute__((aligned(256)))

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CACHE_LINE 64

/* Builtins rather than _Atomic, since many of these words are fields of the file format. */
#define LOAD_RELAXED(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define LOAD_ACQUIRE(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define STORE_RELAXED(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)
#define STORE_RELEASE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)
#define FETCH_ADD(place, value) __atomic_fetch_add(&(place), value, __ATOMIC_RELAXED)
/* On failure, `expected` gets the value that was there. */
#define COMPARE_SWAP(place, expected, value)                                           \
    __atomic_compare_exchange_n(&(place), &(expected), value, false, __ATOMIC_ACQ_REL, \
                                __ATOMIC_ACQUIRE)
/* Orders this thread's accesses as its own signal handlers, or a kill, would see them. */
#define SIGNAL_FENCE() __atomic_signal_fence(__ATOMIC_SEQ_CST)
/* Puts the stores before it ahead of those after it, as other threads and readers see them. */
#define RELEASE_FENCE() __atomic_thread_fence(__ATOMIC_RELEASE)

ALWAYS_INLINE uintptr_t round_up(uintptr_t value, uintptr_t power_of_two) {
    return (value + power_of_two - 1) & ~(power_of_two - 1);
}

ALWAYS_INLINE size_t smaller(size_t a, size_t b) { return a < b ? a : b; }
ALWAYS_INLINE size_t larger(size_t a, size_t b) { return a > b ? a : b; }

/* One to one; the high bits are the well mixed ones. */
ALWAYS_INLINE uint64_t hash_word(uint64_t value) { return value * 0x9e3779b97f4a7c15U; }
