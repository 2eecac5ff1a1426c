/* batch.h: the inside of a names_batch, which shares nothing with the `names` that it came from. */
#pragma once
#include "symbols/object.h"
#include "symbols/symbol.h"

/* One binary's part of a batch. */
struct lookup {
    uint32_t binary;
    char *path;
    struct module_record module;
    int open_fd;           /* -1 to go by the path */
    struct object *object; /* NULL until it is opened */
    VEC(struct symbol) copied_symbols;
    VEC(struct query) queries;
    VEC(struct query) twin_queries; /* one for each query that may have twins, and each unit */
    /* If `only_if_better`, all the queries have names already, of this quality. */
    enum names_quality quality;
    bool only_if_better;
    bool is_answered, is_provisional;
};

struct names_batch {
    enum names_effort effort;
    VEC(struct lookup) lookups;
    struct interned strings[MAX_WORKERS];
};
