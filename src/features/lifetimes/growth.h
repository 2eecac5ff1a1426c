/* growth.h: how the buffers of some call paths grew, and what reserving room for them would save.
 * A step is one block's replacement by a larger one. It belongs to the larger block's path. */
#pragma once
#include "model/selection.h"

struct growth {
    int64_t count, bytes;  /* the steps and their old sizes: regrown_count and regrown_bytes */
    int64_t realloc_count; /* the steps that realloc made; the others allocated, copied and freed */
    int64_t buffers;       /* about how many grew */
    int64_t ungrown;       /* and how many never outgrew their first block */
    uint64_t first_size;   /* that most of them began with */
    uint64_t largest_size;
    /* The steps, by the size class of the old block. */
    struct growth_class {
        double count, bytes, new_bytes;
        double buffers; /* that made them */
        uint64_t largest;
    } classes[SIZE_CLASSES];
};

/* `paths` has a flag for each of the profile's paths, or is NULL for all. */
struct growth growth_of(const struct selection *selection, bool *paths);
/* A size that some buffer reached, and that is enough for a share, up to 1, of those that grew. */
uint64_t growth_final_size(const struct growth *growth, double share);
/* Whether they grow by small steps, and not by a factor worth the name. */
bool growth_creeps(const struct growth *growth);
/* The steps that buffers which began with so many bytes would not make. */
int64_t growth_saved_steps(const struct growth *growth, uint64_t reserved_bytes, bool then_doubles);
