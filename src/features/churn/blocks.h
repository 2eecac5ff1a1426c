/* blocks.h: what is known of a place's short-lived blocks: what allocates them, which function
 * frees them, and how many are alive together. */
#pragma once
#include "features/churn/places.h"

struct churn {
    struct allocations allocations;
    /* False if the metric is temp_count, which tells neither growth nor where blocks are freed. */
    bool has_lifetimes;
    int64_t *short_lived; /* for each path */
    int64_t *ended;       /* those of them that are churn: see churn.c */
};

enum remedy {
    REMEDY_REUSE,  /* the container, cleared, keeps its block */
    REMEDY_APPEND, /* the same for a string that is put together */
    REMEDY_VIEW,
    REMEDY_REFERENCE,
    REMEDY_BLOCK,
    REMEDY_LOCAL,
    REMEDY_FORMAT,
    REMEDY_LINE,
    REMEDY_FUNCTION,
    /* The savings of the rest cannot be computed. */
    REMEDY_NODES,
    REMEDY_ELEMENTS,
    REMEDY_OWN_BLOCKS,
    REMEDY_LIBRARY,
    REMEDY_DESTRUCTOR,
    REMEDIES
};

/* The blocks at a place that one remedy suits. */
struct blocks {
    enum remedy remedy;
    struct operation operation; /* of the main path */
    uint32_t main_path;
    bool *paths;
    int64_t all_allocations;
    int64_t whole;     /* the short-lived blocks of all remedies */
    int64_t ended;     /* and those that are churn */
    uint32_t owner;    /* the node of a caller that frees them; 0 if it is the place's function */
    bool is_passed_on; /* no one function allocates and frees them */
    bool overlap;      /* several are alive together */
    bool linger;       /* each lives on until the next takes its place */
    bool replace; /* they are long-lived but for chance: their line frees those that it replaces */
    bool grow;
    enum copy_use use; /* if they are copies */
};

/* They may take in other places, which are marked in `covered`. The caller frees `paths`. */
struct blocks blocks_read(const struct churn *churn, uint32_t place, bool *covered);
/* Where the program asks for a path's block: its site, or the caller of its own copy constructor.
 */
uint32_t blocks_request(const struct churn *churn, uint32_t path);
/* The upper end of their largest size class. */
uint64_t blocks_largest_size(const struct churn *churn, const struct blocks *blocks);
/* The allocations that doing without them would save; 0 if that is not known. */
int64_t blocks_saved_count(const struct churn *churn, const struct blocks *blocks);
