/* merged.h: the tables of a file that `cairn merge` writes. docs/format.md explains them.
 * It has a profile's header and sections, and its strings are in TABLE_STRINGS. Every table is
 * sorted by content, so the same processes give the same bytes.
 *
 * Processes that ran one program with the same metrics form a process group, and their figures are
 * added up for each call path. Each member also has a process summary: a profile file of its own,
 * with no call tree, but with the tables that tables.h says to keep, its totals for each thread
 * (TABLE_TOTALS) and its statistics. The summaries lie back to back in TABLE_PROCESS_SUMMARIES. */
#pragma once
#include "format/profile.h"

/* One process image. */
struct member_record {
    uint64_t identity; /* a hash of its host, pid, rank and start */
    uint64_t summary_offset;
    uint32_t summary_size;
    uint32_t process_group;
    uint32_t file;   /* string: the name that it had */
    uint32_t damage; /* string: why only a part could be read */
    uint32_t was_running;
    uint32_t reserved;
};

/* The call path of a node that the tables in a member's summary name. Those count from 1. */
struct member_node_record {
    uint64_t identity; /* the member's */
    uint32_t node;
    uint32_t path;
};

/* A counter, or a statistic that came from the process's call paths. */
struct statistic_record {
    uint64_t value;
    uint32_t key; /* string */
    uint32_t reserved;
};

/* An input that was left out. */
struct merged_problem_record {
    uint32_t text; /* string */
    uint32_t is_loss;
};

/* Record 0 of these three stands for none. */
struct merged_module_record {
    uint32_t path; /* string */
    uint32_t flags;
    uint32_t quality; /* enum names_quality */
};

struct merged_function_record {
    uint32_t name; /* string */
    uint32_t module;
    uint32_t kind; /* enum frame_kind */
    uint32_t unnamed;
};

struct merged_frame_record {
    uint32_t function;
    uint32_t file; /* string */
    uint32_t line;
    uint32_t inlined;
    uint64_t version;      /* of the file: see symbols/source_version.h */
    uint32_t overload;     /* a hash that tells a function's overloads apart; or 0 */
    uint32_t allocators;   /* the bits of allocators.h for its allocations; 0 if unknown */
    uint32_t element_size; /* as in named_frame_record */
    uint32_t reserved;
};

/* The linkage names of one of the copies of a function that a frame stands for. */
struct merged_linkage_record {
    uint32_t frame;
    uint32_t text; /* string: see symbols/linkage.h */
};

/* One of the calls that a frame with no line stands for. */
struct merged_call_record {
    uint32_t frame;
    uint32_t address; /* its low bits */
};

/* The members that run one program with the same metrics. Their call paths are added together.
 * Metric groups, columns and metrics are numbered as in any one of them. */
struct process_group_record {
    uint32_t key; /* string: the same for process groups that may be joined */
    uint32_t metric_count;
};

/* A metric group's stored metrics, in the order of their declaration. */
struct figures_record {
    uint32_t process_group;
    uint32_t group;
    uint32_t place;  /* a path, or in TABLE_TOTALS a thread */
    uint16_t tag;    /* a size class, or 0 */
    uint16_t maxima; /* a bit for each word that combines by maximum */
    uint64_t words[SITE_COLUMNS];
};

/* One metric's own figure on one path, over the members in which it is not 0. Integers, so that
 * the order of additions does not matter. */
struct spread_record {
    uint32_t process_group;
    uint32_t metric;
    uint32_t path;
    uint32_t count;
    int64_t sum, min, max;
    uint64_t squares[2]; /* their sum, low word first */
    uint64_t holder;     /* the identity of the member with `max`; of several, the lowest rank's */
    uint32_t holder_rank;
    uint32_t reserved;
};

/* As `loss_record`, for all of a process group's threads. */
struct group_loss_record {
    uint32_t process_group;
    uint32_t path, owner;
    uint32_t is_indirect;
    uint64_t count, bytes;
};

/* Freed blocks of one call path and size class that ended alike, as scaled from the timed ones. */
struct group_lifetime_record {
    uint32_t process_group;
    uint32_t path;
    uint32_t freed_at; /* path; 0 if unknown */
    uint32_t grown_at; /* the path of the larger blocks that replaced them, or 0 */
    uint8_t size_class;
    uint8_t lifetime; /* its class: see records/lifetimes.h */
    uint8_t by_realloc;
    uint8_t reserved;
    uint32_t alive; /* how many short-lived blocks were at once; one record of a site has them */
    uint64_t count, bytes;
    uint64_t new_bytes; /* of the larger blocks */
    uint64_t largest;   /* of those, or else of these */
};
