/* touch.h: who first touched the pages of which objects. Paths and threads are the profile's. */
#pragma once
#include "format/records/touch.h"
#include "model/selection.h"

/* The first touches of an origin's objects by one path and thread, on one CPU and NUMA node. */
struct touch {
    uint32_t path, thread;
    uint32_t joined;         /* the path under which page_faults counts them */
    uint32_t cpu, numa_node; /* the node may be NUMA_NODE_UNKNOWN */
    uint64_t faults, bytes;
    uint64_t lowest_address, highest_address, lowest_offset, highest_offset;
};

#define TOUCH_NO_THREAD UINT32_MAX

/* A run of pages. Those that are resident but not touched were filled by the kernel, were resident
 * already, or were touched while faults could not be watched. */
struct touch_cell {
    uint64_t pages, touched;
    uint64_t resident;  /* at least `touched` */
    uint32_t thread;    /* the first to touch any, or TOUCH_NO_THREAD */
    uint32_t numa_node; /* of that touch */
    bool mixed_threads, mixed_nodes;
};

/* In place of a thread or a NUMA node. */
enum { OWNER_UNKNOWN = -1, OWNER_SEVERAL = -2 };

/* One large object, from its first page to its last, in at most PICTURE_CELLS cells. */
struct touch_picture {
    uint64_t address, size;
    uint32_t page_size;
    bool settled; /* otherwise its residency was never measured */
    VEC(struct touch_cell) cells;
};

/* The objects that one call path made in one process, or one variable or stack. */
struct touch_origin {
    enum object_kind kind;
    uint32_t process, path;
    /* Of the large objects alone, as in touch_origin_record. */
    uint64_t count, bytes, inherited_bytes, watched_bytes, settled_bytes, untouched_bytes;
    uint64_t faults, touched_bytes; /* the sums of `touches`, which cover small objects too */
    uint32_t untouched_marks;       /* the METRIC_MARKS of `untouched_bytes` */
    bool is_partial;                /* the filters left out some of its touches */
    VEC(struct touch) touches;
    VEC(struct touch_picture) pictures; /* of its first few large objects, largest first */
};

struct touches {
    VEC(struct touch_origin) origins; /* largest first */
    bool recorded;                    /* MEMCENTRIC ran in some selected process */
    bool watched;                     /* and saw page faults: perf was allowed */
    uint32_t marks;                   /* the METRIC_MARKS of every figure that comes from faults */
    bool has_unknown_node;            /* some page's NUMA node is unknown */
    bool has_known_node;
    bool shows_nodes; /* not all pages are on node 0, nor all on unknown ones */
};

/* A filter on paths keeps an origin if it matches either path of some touch, or the origin's. */
struct touches touches_collect(const struct selection *selection);
/* Whether that would find any process that recorded them. */
bool touches_are_recorded(const struct selection *selection);
void touches_free(struct touches *touches);

/* heap, mapping, static, stack, allocator or none. */
const char *object_kind_name(enum object_kind kind);
/* The bytes of its objects that were resident in the end, as far as is known. */
uint64_t origin_resident(const struct touch_origin *origin);
/* The thread, or the NUMA node, of a cell's first touches; or one of the OWNER_ values. */
int64_t touch_cell_owner(const struct profile *profile, const struct touch_cell *cell,
                         bool by_node);
/* A thread's place among its process's, in the order in which they were made. The main one is 0. */
uint32_t touch_thread_number(const struct profile *profile, uint32_t thread);
