/* timeline.h: the tables that say how a process changed over time. docs/memory.md explains them.
 *
 * The launcher writes the resident sizes, moments and tracks from outside. While the process runs
 * they are in a file of their own, whose name has SAMPLES_SUFFIX after the profile's; compacting
 * moves them in.
 */
#pragma once
#include "format/profile.h"

#define SAMPLES_SUFFIX ".samples"

/* In order of time. */
struct resident_record {
    uint64_t time_ns;
    uint64_t bytes;
    uint64_t highest; /* of the readings since the record before, which were thinned out */
};

/* When the tracks were read. In order of time. */
struct moment_record {
    uint64_t time_ns;
};

enum track_kind {
    TRACK_PATH = 1,    /* the live bytes that `node` allocated */
    TRACK_LIVE,        /* all of the group's */
    TRACK_ALLOC_BYTES, /* all that the group has allocated so far */
    /* Stored profiles can have a kind 4, which readers pass over. */
};

/* A figure of a heap's group, with a value for each moment from `first_moment` on. The
 * tracks' values lie back to back in TABLE_TRACK_VALUES. */
struct track_record {
    uint32_t kind;
    uint32_t group;
    uint32_t node;
    uint32_t first_moment;
};

/* Frees of a heap's blocks from before the process was attached to or forked. */
struct older_frees_record {
    struct series_record bytes;         /* all that were freed so far */
    uint64_t class_bytes[SIZE_CLASSES]; /* since the series began */
};

enum timed_kind {
    TIMED_PHASE = 1, /* of the whole process; it ends where the next begins */
    TIMED_MARKER,
    TIMED_TASK,       /* nests with the other tasks of its thread */
    TIMED_OVERLAPPED, /* need not nest, or end on the thread that began it */
    TIMED_FRAME,      /* one of a process's repeating intervals */
    TIMED_KINDS,
};

/* Past a limit for each kind, a new record takes the place of the oldest. */
struct timed_record {
    uint32_t kind; /* last */
    uint32_t thread;
    uint32_t name;   /* string */
    uint32_t domain; /* string */
    uint64_t start_ns;
    uint64_t end_ns; /* 0 until it ends */
    uint64_t serial; /* how many of its kind came before it */
    uint32_t node;   /* if it has no name: the path whose last function names it */
    uint32_t reserved;
};

enum { USER_COUNTER_POINTS = 256 };

/* A counter of the program's own. Its points are thinned when they run out. */
struct user_counter_record {
    uint32_t name; /* string; last */
    uint32_t domain;
    uint32_t count;
    uint32_t reserved;
    struct user_counter_point {
        uint64_t time_ns;
        double value;
    } points[USER_COUNTER_POINTS];
};
