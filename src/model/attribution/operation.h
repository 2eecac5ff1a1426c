/* operation.h: what a call path's site was doing when it allocated, as the frames that are folded
 * into it tell: growing a vector, say, or copying a string. Advice depends on it. */
#pragma once
#include "model/attribution/folding.h"

enum container {
    CONTAINER_PLAIN,   /* the program called the allocator itself */
    CONTAINER_LIBRARY, /* a block of a library's own, over which its caller has no say */
    CONTAINER_VECTOR,  /* also Rust's VecDeque and BinaryHeap, which have one block too */
    CONTAINER_STRING,
    CONTAINER_HASH_TABLE, /* the table itself */
    CONTAINER_NODES,      /* a block for each entry, as in a map or a list */
    CONTAINER_DEQUE,
    CONTAINER_STREAM,
    CONTAINER_BOX, /* one object behind a smart pointer */
    CONTAINER_FUNCTION,
    CONTAINER_C_STRING,
    CONTAINER_FORMATTED, /* the result of std::format or fmt::format */
    CONTAINER_LINE,      /* getline's, or that of Rust's lines() */
    CONTAINER_ELEMENT,   /* a block that belongs to an element of the container */
};

enum action {
    ACTION_FILL,
    ACTION_CREATE,
    ACTION_COPY,
    ACTION_RESERVE,
    ACTION_SUBSTRING,
    ACTION_CONCATENATE,
    ACTION_FORMAT,
    ACTION_COLLECT,
    ACTION_DESTROY, /* some destructors allocate, so as not to recurse */
};

struct operation {
    enum container container;
    enum action action;
    bool is_rust;
    bool has_spare_slot;   /* its block has room for one element more than its capacity */
    const char *noun;      /* the container as its language calls it: "vector", "HashMap" */
    uint32_t call;         /* the node of the function that tells this; or 0 */
    uint32_t element_bits; /* of a vector's, string's or Rust hash table's elements; 0 if unknown */
};

/* Remembers what it has learnt of each frame. */
struct operations;
struct operations *operations_new(const struct profile *profile, const struct folding *folding,
                                  const struct fold_options *options);
void operations_free(struct operations *operations);
struct operation operation_at(struct operations *operations, uint32_t path);
/* For the path of a free: whether a C++ container made it while it grew. */
bool operation_frees_outgrown(struct operations *operations, uint32_t path);

/* What became of a copy, as the path that frees it tells. */
enum copy_use {
    COPY_TEMPORARY,
    COPY_MEMBER,     /* it was a part of an object of another type */
    COPY_UNUSED_KEY, /* a map was given it, and had that key already */
    COPY_USES
};
enum copy_use operation_copy_use(struct operations *operations, uint32_t path, uint32_t freed_at);

/* The number to pass to reserve or with_capacity for a block of this size; 0 if unknown. */
uint64_t operation_capacity(const struct operation *operation, uint64_t bytes);
/* The type of a vector's elements, if its name has it; else NULL. The caller frees it. */
char *operation_element_type(const struct profile *profile, const struct operation *operation);
