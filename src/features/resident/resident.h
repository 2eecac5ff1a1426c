/* resident.h: a process's resident size at its peak and at its end, split into parts. */
#pragma once
#include "format/records/resident.h"
#include "model/selection.h"

struct resident_part_text {
    const char *key, *label;
};
extern const struct resident_part_text resident_parts[RESIDENT_PARTS];

/* The parts and the remainder add up to the total. */
struct resident_split {
    bool known;
    bool estimated;  /* put together from other moments, or from sampled blocks */
    uint32_t flags;  /* enum resident_flag */
    int64_t time_ns; /* 0 if unknown */
    int64_t total;   /* the kernel's figure */
    int64_t seen;    /* the same when the parts were measured, which can be just short of a peak */
    int64_t parts[RESIDENT_PARTS];
    int64_t remainder;
    int64_t mapped_files;    /* the files' pages among RESIDENT_MAPPINGS */
    int64_t lone_blocks;     /* as in the record */
    struct free_memory free; /* with RESIDENT_SWEPT */
};

struct resident {
    struct resident_split peak, end;
};

/* The splits as they were measured, with nothing estimated; the most trusted come first. One that
 * was not taken is all zeros. */
enum { RESIDENT_MEASURED = 4 };
void resident_measured(const struct process *process, struct resident_split out[RESIDENT_MEASURED]);

struct resident resident_of(const struct profile *profile, const struct process *process);
/* The sums over the selected processes, so pages that they share count once for each. A flag is
 * set if all of them have it, or RESIDENT_UNKNOWN_LIBC if any has. `count`, if given, gets the
 * number of processes that had figures. */
struct resident resident_sum(const struct selection *selection, size_t *count);
