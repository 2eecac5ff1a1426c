/* libc_memory.h: where another process's glibc has put its threads' stacks and heaps. The kernel
 * joins them to neighbours that look alike, so its list of areas does not tell. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"
#include "format/glibc.h"
#include "format/records/resident.h"

struct libc_range {
    uint64_t start, end; /* whole pages */
    enum resident_part part;
    bool has_lone_blocks; /* which glibc maps one by one */
};

struct libc_memory {
    int memory, page_map;
    struct glibc_reader reader;
    struct glibc_thread_search threads;
    VEC(struct libc_range) ranges;
};

/* The process runs on, and is only read. Close it even if nothing could be opened. */
void libc_memory_open(struct libc_memory *libc, uint32_t pid);
void libc_memory_close(struct libc_memory *libc);

/* Whether the module at this path has the variables that lead to the threads. */
bool libc_memory_lists_threads(const char *path);
/* These add to `ranges`: from such a module's variables, and from an anonymous area. */
void libc_memory_find_stacks(struct libc_memory *libc, uint64_t start, uint64_t end);
void libc_memory_find_heaps(struct libc_memory *libc, uint64_t start, uint64_t end);
/* Sorts and joins the ranges. False if the process's memory could not be read, or was not as
 * expected. */
bool libc_memory_finish(struct libc_memory *libc);

uint64_t libc_memory_resident(const struct libc_memory *libc, uint64_t start, uint64_t end);
/* False once the memory is gone, as what was read of it may then be a part only. */
bool libc_memory_is_current(const struct libc_memory *libc);
