/* resident.h: the tables that say where a process's resident memory was.
 * The runtime writes TABLE_BREAKDOWNS. TABLE_OUTSIDE_BREAKDOWN has the launcher's latest and
 * largest breakdown. The launcher cannot see blocks, so there RESIDENT_ALLOCATOR is all of glibc's
 * heaps, and RESIDENT_MAPPINGS is all other anonymous memory, including mapped blocks that it did
 * not find. */
#pragma once
#include <stdint.h>

/* Position is part of the file format: append only. */
enum resident_part {
    RESIDENT_LIVE_HEAP,
    RESIDENT_ALLOCATOR, /* the rest of the heap: free memory, headers and padding */
    RESIDENT_MAPPINGS,  /* anonymous or shared memory that the program mapped itself */
    RESIDENT_STACKS,
    RESIDENT_STATIC, /* the written data of the executable and its libraries */
    RESIDENT_FILES,
    RESIDENT_CAIRN,
    RESIDENT_PARTS,
    RESIDENT_PARTS_STORED = 10
};

enum area_kind {
    AREA_ANONYMOUS,
    AREA_BREAK, /* the heap that brk moves */
    AREA_MAIN_STACK,
    AREA_SHARED,  /* anonymous, but other processes may map it too */
    AREA_SEGMENT, /* a memfd or System V shared memory: always among RESIDENT_MAPPINGS */
    AREA_FILE,
    AREA_CAIRN, /* the profile, or a ring buffer of samples */
};

/* One mapping as the kernel lists it, which is what a breakdown is made from. It is not stored. */
struct area {
    uint64_t start, end;
    enum area_kind kind;
    uint64_t resident;
    uint64_t written; /* the part of a file's `resident` that is the process's private copy */
};

enum resident_moment { RESIDENT_AT_PEAK = 1, RESIDENT_AT_END };

enum resident_flag {
    RESIDENT_FINAL = 1,  /* taken at exit; otherwise it is the latest so far */
    RESIDENT_SWEPT = 2,  /* the figures of `struct free_memory` were measured */
    RESIDENT_TRACED = 4, /* mappings were seen being made, not inferred from what is left */
    RESIDENT_HEAP_GUESS =
        8,                  /* not every block is recorded, so the heap's two parts are estimates */
    RESIDENT_CAN_TRIM = 16, /* the allocator is one that malloc_trim acts on */
    RESIDENT_OUTSIDE = 32,
    /* The C library's records could not be read, so its stacks and heaps may be in no part. */
    RESIDENT_UNKNOWN_LIBC = 64,
};

/* What RESIDENT_ALLOCATOR consists of. The rest of it is headers and padding. */
struct free_memory {
    uint64_t pinned, pinned_trimmable;
    uint64_t loose, loose_trimmable; /* free, and kept by no live block */
};

/* Each moment has two records, which are rewritten in turn: the higher sequence is the valid one.
 */
struct breakdown_record {
    uint32_t sequence; /* last; 0 while it is being written */
    uint16_t moment;
    uint16_t flags;
    uint64_t time_ns;
    uint64_t total; /* the kernel's figure */
    uint64_t parts[RESIDENT_PARTS_STORED];
    /* With RESIDENT_HEAP_GUESS or RESIDENT_OUTSIDE, the part of the heap that is in blocks which
     * glibc mapped alone, and which were found by their headers. */
    uint64_t lone_blocks;
    uint64_t mapped_files; /* with RESIDENT_TRACED, the files' pages among RESIDENT_MAPPINGS */
    struct free_memory free;
};
