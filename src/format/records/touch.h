/* touch.h: the tables of first touches. An object is a heap block, a mapping, a static variable or
 * a stack; its origin is the call path that made it, or the frame that names it. */
#pragma once
#include <stdint.h>

/* A touch is counted under FIRST_TOUCH, its object's origin, TOUCHED_BY and the touching path.
 * Other events that have a data address start with DATA_ACCESS. */
#define FRAME_NAME_FIRST_TOUCH "<first touch>"
#define FRAME_NAME_DATA_ACCESS "<data access>"
#define FRAME_NAME_TOUCHED_BY "<touched by>"

enum object_kind {
    OBJECT_HEAP = 1,
    OBJECT_MAPPING,
    OBJECT_STATIC,
    OBJECT_STACK,
    OBJECT_ALLOCATOR, /* no object: the allocator took the fault on its own behalf */
    OBJECT_NONE,
    OBJECT_KINDS
};

/* The sizes cover only the large objects, whose pages are followed one by one. */
struct touch_origin_record {
    uint32_t kind; /* last */
    uint32_t node;
    uint64_t count, bytes;
    uint64_t inherited_bytes; /* in whole pages that were resident when their object was made */
    uint64_t watched_bytes;   /* in pages of these objects whose first touch was seen */
    uint64_t settled_bytes;   /* of the objects that have been released, or seen at exit */
    uint64_t untouched_bytes; /* in those, the whole pages that were not resident */
};

enum { NUMA_NODE_UNKNOWN = 0xff };

/* The first touches of one origin's objects, by one path and thread, on one CPU, that put their
 * pages on one NUMA node. */
struct touch_record {
    uint32_t origin; /* last */
    uint32_t node;   /* the touching path */
    uint32_t joined; /* the node that spells both paths */
    uint32_t thread;
    uint32_t cpu;
    uint8_t numa_node;
    uint8_t reserved[3];
    uint64_t faults, bytes;
    uint64_t lowest_address, highest_address;
    uint64_t lowest_offset, highest_offset; /* the same, from the start of each object */
};

enum { PICTURE_CELLS = 256 };

enum touch_cell_flag { CELL_MIXED_THREADS = 1, CELL_MIXED_NODES = 2 };

struct touch_cell_record {
    uint32_t touched;  /* pages whose first touch was seen */
    uint32_t resident; /* pages, once the picture is settled */
    uint32_t thread;   /* the first to touch any; 0 if none did */
    uint8_t numa_node;
    uint8_t flags;
    uint16_t reserved;
};

/* The pages of one large object. Cell i starts i * pages_per_cell pages after the page that holds
 * `address`. */
struct touch_picture_record {
    uint32_t origin;  /* last */
    uint32_t settled; /* the object has been released, or seen at exit */
    uint64_t address, size;
    uint64_t pages_per_cell;
    struct touch_cell_record cells[PICTURE_CELLS];
};
