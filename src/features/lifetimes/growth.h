/* growth.h: how the buffers of some call paths grew, and what reserving room for them would save.
 * A step is one block's replacement by a larger one. It belongs to the larger block's path. */
#pragma once
#include "model/selection.h"

struct growth {
    int64_t count, bytes;  /* the steps and their old sizes: regrown_count and regrown_bytes */
    int64_t realloc_count; /* the steps that realloc made; the others allocated, copied and freed */
    int64_t buffers;       /* about how many grew */
    uint64_t first_size;   /* that most of them began with */
    uint64_t largest_size;
    /* The timed steps, by the size class of the old block. */
    struct growth_class {
        double count, bytes, new_bytes;
        double buffers; /* that made them */
        uint64_t largest;
    } classes[SIZE_CLASSES];
};

/* `paths` has a flag for each of the profile's paths, or is NULL for all. */
struct growth growth_of(const struct selection *selection, const bool *paths);
/* A size that some buffer reached, and that is enough for a share, up to 1, of those that grew. */
uint64_t growth_final_size(const struct growth *growth, double share);

struct growth_saving {
    int64_t count, bytes;
};
/* The steps, and their old sizes, that buffers which began with so many bytes would not make. */
struct growth_saving growth_saving(const struct growth *growth, uint64_t reserved_bytes);
