/* profile.h: a run's process images, joined by names into one call tree.
 * Every id in here has been validated. Text has not: it may hold any bytes (see base/text.h).
 * Figures are read through a selection (selection.h) as sums (sums.h). */
#pragma once
#include "base/intern.h"
#include "base/units.h"
#include "format/counters.h"
#include "format/merged.h"
#include "model/formula.h"
#include "model/labelled_tree.h"
#include "symbols/names.h"

/* Synthetic frames for figures whose path is empty, or could not be read. */
#define FRAME_NAME_EMPTY "<no call path>"
#define FRAME_NAME_DAMAGED "<damaged path>"

/* The METRIC_ flags that qualify a figure. */
enum { METRIC_MARKS = METRIC_ESTIMATED | METRIC_INCOMPLETE | METRIC_UNKNOWN };

/* One per name and heap. Equal strings of a profile have equal addresses. */
struct metric {
    uint32_t id;
    const char *name, *description, *event;
    const char *heap; /* "" for the malloc heap, and for metrics of no heap */
    const char *formula_text;
    struct formula formula; /* a stored metric's has one step: itself */
    enum metric_kind kind;
    enum metric_unit unit;
    enum metric_combine combine;
    uint64_t period;
    bool hidden;
    bool additive; /* the parts add up to the whole, so shares mean something */
    bool sized;    /* about allocations: its sites have size classes */
};

/* Module 0 stands for none. Binaries with the same file name are one module. */
struct module {
    const char *name, *path;
    uint32_t flags; /* enum module_flag */
    enum names_quality quality;
};

struct function {
    const char *name;
    uint32_t name_id; /* in `strings` */
    uint32_t module;
    enum frame_kind kind;
    bool unnamed; /* it has no symbol: the name is module+0xOFFSET */
};

/* A place in a function. Frame 0, in function 0, is the root's. */
struct frame {
    uint32_t function;
    uint32_t line;         /* 0 if unknown */
    const char *file;      /* NULL if unknown */
    uint32_t call_count;   /* the distinct calls that it stands for, when it has no line */
    bool inlined;          /* into the frame above it */
    uint64_t version;      /* of the file that was compiled: see symbols/source_version.h */
    uint32_t overload;     /* tells apart a function's overloads, which may have no line */
    uint32_t element_size; /* in a standard container's method; 0 if unknown */
    uint32_t allocators;   /* the bits of format/allocators.h for its allocations */
    uint32_t linkage;      /* the first in the profile's `linkages`; 0 if none is known */
};

/* A frame has one for each copy of its function: for a clone, say, or an instance in Rust. */
struct linkage {
    const char *text; /* see symbols/linkage.h */
    uint32_t next;
};

struct thread {
    uint32_t process;
    uint32_t creator; /* the path that started it, or 0 */
    const char *name;
    struct thread_record record; /* `members` is 0 for the stand-in for "no thread" */
};

struct site {
    uint32_t path, thread, tag;
};

/* One process's figures for metrics that share sites. A path may have many sites. */
struct group {
    uint32_t process;
    bool is_shared; /* it is all of that process's process group's: see model/process_groups.h */
    struct group_record record;
    VEC(struct site) sites;
    size_t column_count;
    struct column {
        uint32_t metric;
        uint64_t *words; /* one per site, in the stored form that enum metric_combine describes */
    } columns[SITE_COLUMNS];
};

/* Freed blocks of the malloc heap, of one call path and size class, that ended alike. The figures
 * are scaled from the blocks that were timed; `count` is above 0. */
struct lifetime {
    uint32_t path;
    uint32_t thread;   /* that allocated them; in a process group, it tells only the group */
    uint32_t freed_at; /* the path of the free or realloc; 0 if unknown */
    uint32_t grown_at; /* the path of the larger blocks that replaced them, or 0 */
    uint8_t size_class;
    uint8_t lifetime; /* its class: see format/records/lifetimes.h */
    bool by_realloc;
    uint32_t alive; /* how many of the site's short-lived blocks were at once; in one of its rows */
    int64_t count, bytes;
    int64_t new_bytes; /* of the larger blocks */
    uint64_t largest;  /* of those, or else of these */
};

/* The counters of counters.h come first, under their own numbers. */
enum statistic {
    STAT_SAMPLES_TOTAL = COUNTER_COUNT,
    STAT_SAMPLES_RECORDED,
    STAT_SAMPLES_BLOCKED,
    STAT_SAMPLES_DROPPED,
    STAT_UNWINDS_PARTIAL,
    STAT_UNWINDS_SCANNED,
    STAT_FRAMES_TOTAL,
    STAT_FRAMES_RECOVERED,
    STAT_FRAMES_SCANNED,
    /* These three are for those who know hpcrun's counters. */
    STAT_SAMPLES_ATTEMPTED,
    STAT_SAMPLES_YIELDED,
    STAT_BLOCKED_DLOPEN,
    STAT_COUNT
};

struct statistic_text {
    const char *key;
    enum counter_outcome outcome;
    const char *meaning, *advice;
};
extern const struct statistic_text statistics[STAT_COUNT];

struct declaration {
    uint32_t metric, flags;
};

/* A process image: exec starts a new one. */
struct process {
    struct process_record record; /* with `end` settled */
    const char *file, *host, *command;
    const char *program; /* the executable's file name */
    const char *damage;  /* why only a part could be read, or NULL */
    bool running;
    uint32_t successor;     /* the image that it became by exec, or 0 */
    uint32_t process_group; /* 0 unless its paths were added to others' */
    uint64_t identity;      /* the same in every copy of its profile */
    uint64_t stats[STAT_COUNT];
    VEC(struct declaration) declarations;
    uint32_t lifetime_marks; /* what loading found for the metrics with METRIC_FROM_LIFETIMES */

    /* For a feature's own tables: read them from `image`, and translate the ids in them with
     * process_path, process_thread and process_metric_group. */
    struct image *image;
    uint32_t *paths;
    size_t node_count;
    uint32_t first_thread, thread_count, first_group, group_count;
};

/* The processes of a merged file whose call paths were added together. */
struct process_group {
    uint32_t members, first_member, first_group;
    VEC(struct spread_record) spreads; /* with the profile's ids for paths and metrics */
};

/* What model/labels.c has worked out so far. A ring gives each item the next of its kind. */
struct label_index {
    size_t function_count, frame_count;
    char **labels;        /* for each function, once it was asked for */
    uint32_t *namesakes;  /* rings of functions that differ only in template arguments or module */
    uint32_t *places;     /* for each frame */
    uint32_t *lookalikes; /* rings of frames with the same function name and line */
};

struct profile {
    char *location;                /* as the user named it */
    VEC(struct process) processes; /* in the order in which they started */
    VEC(struct thread) threads;
    VEC(struct metric) metrics;
    VEC(struct group) groups;
    VEC(struct lifetime) lifetimes;
    VEC(struct module) modules;
    VEC(struct function) functions;
    VEC(struct frame) frames;
    VEC(struct linkage) linkages;
    struct labelled_tree paths; /* labelled with frames */
    VEC(char *) problems;       /* a line for each file that was left out */
    size_t lost_images;         /* how many of those were processes' */
    VEC(char *) warnings;       /* about the ranks of a job */
    VEC(struct process_group)
    process_groups;      /* none unless it is a merged file; process group 0 is unused */
    bool is_added_early; /* the process groups are not a file's: see LOAD_FOR_CLOSING */
    bool is_own_run;     /* this very command is recording it, or has just done so */
    struct interned strings;
    struct label_index *label_index;
};

struct load_options {
    const char *run;       /* only the files RUN.*; NULL for all */
    struct names *names;   /* used in place of the stored names */
    bool outline;          /* processes, counters and notes alone: no names, paths or figures */
    struct loader *loader; /* a launcher's, for `names`; it serves one load: see LOAD_FOR_CLOSING */
};

/* Loads a run's directory or one file; NULL means the newest run in the current directory.
 * A damaged file among good ones is named in `problems`. Fails if nothing is readable. */
struct profile *profile_load(const char *location, const struct load_options *options,
                             struct error *err);
void profile_free(struct profile *profile);

/* These two are for model/load. */
struct profile *profile_new(const char *location);
/* Forgets the processes and their metrics, and keeps the call paths. */
void profile_clear_processes(struct profile *profile);

/* For telling that two files are of one process image, and which is the better copy. */
uint64_t profile_identify(struct image *image, const char *file);
uint32_t profile_completeness(struct image *image);
/* These give text that the caller frees. */
char *profile_repeat_text(const char *file, const char *kept);
char *process_damage_text(const struct process *process);

/* The newest run in the current directory, or NULL. The caller frees it. */
char *profile_newest(struct error *err);

/* From an image's own ids to the profile's. A bad node gives 0, and a bad group NULL. */
uint32_t process_path(const struct process *process, uint32_t node);
uint32_t process_thread(const struct process *process, uint32_t thread);
const struct group *process_metric_group(const struct profile *profile,
                                         const struct process *process, uint32_t group);
/* exit, signal, exec, running or unknown. */
const char *process_end_name(const struct process *process);
/* The METRIC_MARKS of a metric in one process. */
uint32_t process_marks(const struct process *process, const struct metric *metric);
bool process_declares(const struct process *process, const struct metric *metric);
/* A value in its metric's unit, with ~ if it is estimated and * if it is incomplete. */
struct figure metric_figure(const struct metric *metric, int64_t value, uint32_t marks);

/* Whether it is from a merged file, which has no tables that name a process's own paths. */
static inline bool profile_is_merged(const struct profile *profile) {
    return profile->process_groups.count && !profile->is_added_early;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is a name that the loop declares */
#define FRAME_EACH_LINKAGE(item, profile, frame)                                                \
    for (const struct linkage *item = &(profile)->linkages.items[(frame)->linkage]; item->text; \
         item = &(profile)->linkages.items[item->next])
/* NOLINTEND(bugprone-macro-parentheses) */

static inline uint32_t path_frame_id(const struct profile *profile, uint32_t path) {
    return profile->paths.nodes.items[path].label;
}

static inline const struct frame *path_frame(const struct profile *profile, uint32_t path) {
    return &profile->frames.items[path_frame_id(profile, path)];
}

static inline const struct function *path_function(const struct profile *profile, uint32_t path) {
    return &profile->functions.items[path_frame(profile, path)->function];
}

static inline uint32_t path_parent(const struct profile *profile, uint32_t path) {
    return profile->paths.nodes.items[path].parent;
}

/* The paths with lines left out: `tree` is labelled with functions. Returns as tree_project. */
uint32_t *profile_by_function(const struct profile *profile, struct labelled_tree *tree);
