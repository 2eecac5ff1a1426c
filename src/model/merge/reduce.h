/* reduce.h: merges many profiles into one file. Each thread, and under MPI each rank, sums a part
 * of the inputs in a loader of its own, and the parts are then joined in pairs.
 * The inputs are read twice: to find repeats and look each address up once, and to add them up. */
#pragma once
#include "base/bytes.h"
#include "model/profile.h"

/* The ranks of an MPI job, which all call `reduce`, and can all read the inputs. Results are the
 * caller's. */
struct team {
    size_t rank, size;
    /* Every member calls it, and gets all their bytes, joined by rank. */
    struct bytes (*share)(struct bytes own);
    void (*send)(size_t to, struct bytes bytes);
    struct bytes (*receive)(size_t from);
};

struct reduction {
    char *const *inputs;
    size_t input_count;
    const char *output;
    size_t threads;
    const struct team *team; /* NULL to work alone */
};

struct reduced {
    size_t processes, paths;
    VEC(char *) warnings; /* the caller frees them */
};

/* In a team, rank 0 writes the file, and it alone gets `result` and `err`. */
bool reduce(const struct reduction *reduction, struct reduced *result, struct error *err);

/* Merges one directory in memory, alone. NULL if nothing in it is readable. */
struct image *reduce_in_memory(const char *directory);
