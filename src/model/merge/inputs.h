/* inputs.h: the files of a merge, and which of them would count a process twice. */
#pragma once
#include "base/bytes.h"
#include "base/error.h"

enum input_kind { INPUT_PROFILE = 'p', INPUT_NAMES = 'n', INPUT_LOSS = 'l', INPUT_REPEAT = 'r' };

/* Lists what the operands stand for, in an order that does not depend on theirs, as lines that can
 * be sent: a kind, a path or a message, and a NUL. Refuses an `output` that would harm an input;
 * it is NULL if nothing will be written. */
bool merge_inputs_list(char *const *operands, size_t count, const char *output, struct bytes *lines,
                       struct error *err);

/* A process in one of the files. A file's occurrences are adjacent. */
struct occurrence {
    uint64_t identity;
    uint32_t file;
    uint32_t completeness; /* of two copies, the more complete is kept */
};

struct overlap {
    uint32_t file, kept; /* `file` is left out, as `kept` holds some of its processes */
    bool is_loss;        /* it held others too */
};
struct overlaps {
    struct overlap *items;
    size_t count, capacity;
};
/* The result does not depend on the order of the files. Free it with VEC_FREE. */
struct overlaps merge_inputs_overlaps(const struct occurrence *occurrences, size_t count);
