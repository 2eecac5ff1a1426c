/* steps.h: the loader's state, and the steps that turn an image into a part of a profile.
 * Only model/load and model/merge include it; loader.h gives the idea. */
#pragma once
#include "model/load/loader.h"
#include "model/load/merged.h"
#include "model/spread.h"

/* One of the names' binaries, as one of the profile's modules. */
struct known_binary {
    uint32_t module, binary;
    struct idmap addresses;
};

/* Processes share most of their addresses, so each is named once. */
struct known_address {
    struct frame_record record;
    uint32_t binary;
    uint32_t first_frame, frame_count; /* in `address_frames`; none until it is named */
    const char *function, *callee;     /* the names' strings, or NULL */
    /* In `addresses`. Twins are the functions whose identical code the linker folded into one. */
    uint32_t first_twin, twin_count;
    uint8_t allocator; /* the enum allocator_function that it calls */
    bool is_system_call, is_operator_new;
    bool leads_to_site; /* and is not only in the paths of frees */
    bool is_allocation; /* the path of one ends here */
};

/* What it takes to add to the merged tables. Each map gives the index of a record there. */
struct accumulator {
    struct idmap process_groups;        /* by key and number of metrics */
    struct idmap sites;                 /* by a number from `metric_groups`, a tag and a path */
    struct idmap losses;                /* by a number from `owners`, a kind and a path */
    struct idmap lifetimes;             /* by a hash of what they are sorted by */
    struct idmap files, identities;     /* the members, for a closing report */
    struct idmap metric_groups, owners; /* these number their pairs with a process group */
    VEC(struct spreads) spreads;        /* for each metric of each process group */
    VEC(uint32_t) first_spreads;        /* for each process group */
    VEC(struct image *)
    summaries; /* each member's, for a closing report, which need not pack them */
    struct spread_rows rows;
};
void accumulator_free(struct accumulator *sums);

static inline struct spreads *accumulator_spreads(const struct accumulator *sums,
                                                  uint32_t process_group, uint32_t metric) {
    return &sums->spreads.items[sums->first_spreads.items[process_group] + metric];
}

struct loader {
    enum load_purpose purpose;
    struct profile *profile;
    struct names *names;
    struct idmap metrics, modules, functions, places, frames, calls, linkages;
    struct idmap overloads;  /* from the id of a function's linkage names */
    struct idmap name_ids;   /* from the address of one of the names' strings */
    VEC(uint64_t) call_list; /* the keys of `calls` */
    VEC(struct known_binary) binaries;
    struct idmap binary_ids;
    VEC(struct known_address) addresses;
    VEC(uint32_t) address_frames;
    bool names_later; /* paths go by address, and are unfit to read, until loader_name_paths */
    /* The tables of a merged file that was added; or else the sums so far, with the profile's ids
     * for paths, and with the spreads still in `sums`. */
    struct merged merged;
    struct accumulator sums;
};

/* Lists an image among the processes, with no threads, paths or figures yet. */
struct process *profile_add_image(struct profile *profile, struct image *image, const char *file);
/* Sorts the processes by their start, and links each to the image that it became by exec. */
void profile_order_processes(struct profile *profile);
/* Gives one of the profile's processes its threads, paths and figures. */
void loader_load_process(struct loader *loader, struct process *process);

/* These give the profile's id for a thing, which is added if it is new. `file` is a string's id. */
uint32_t loader_module(struct loader *loader, const char *path, uint32_t flags,
                       enum names_quality quality);
uint32_t loader_function(struct loader *loader, struct function function);
uint32_t loader_frame(struct loader *loader, uint32_t function, uint32_t file, uint32_t line,
                      bool inlined, uint32_t overload);
uint32_t loader_source_frame(struct loader *loader, uint32_t module,
                             const struct frame_record *record, const struct source_frame *source,
                             bool inlined);
/* The same for the loader's own lists. */
uint32_t loader_binary(struct loader *loader, uint32_t module, uint32_t binary);
uint32_t loader_address(struct loader *loader, uint32_t binary, const struct frame_record *record);
const struct known_address *loader_name_address(struct loader *loader, uint32_t id);
/* Adds a named address's frames to a path. `caller` is the known address that the path ends with,
 * or IDMAP_NONE. It may decide among twins, and `*id` then becomes that twin's. */
uint32_t loader_extend_path(struct loader *loader, uint32_t path, uint32_t caller, uint32_t *id);
/* Notes which version of its file a frame's line is in. */
void loader_note_version(struct loader *loader, uint32_t frame, uint64_t version);
/* Notes the linkage names, by their string's id, of a copy of the frame's function. */
void loader_note_linkage(struct loader *loader, uint32_t frame, uint32_t text);
/* Notes that an allocation's call path ends at a known address. */
void loader_note_allocation(struct loader *loader, uint32_t path, uint32_t id);
/* Notes one of the calls that a frame with no line stands for. */
void loader_note_call(struct loader *loader, uint32_t frame, uint32_t address);
/* Only such addresses count among a frame's calls: which frees were timed is a matter of chance. */
void loader_note_way_to_site(struct loader *loader, uint32_t id);

/* What the figures need to know of one of an image's nodes. */
struct stack_shape {
    uint32_t depth : 31, partial : 1;
    uint16_t recovered,
        scanned;      /* frames found with no unwind information; and those by a stack scan */
    uint32_t address; /* the known address that it ends at, plus one; or 0 */
};

/* Sets the process's `paths`, and returns a shape for each node; the caller frees them. */
struct stack_shape *loader_add_paths(struct loader *loader, struct process *process);
/* Ends `names_later`. Returns each path's new id; the caller frees that. */
uint32_t *loader_name_paths(struct loader *loader);
/* Adds the call paths of merged tables. Returns their ids in the profile; the caller frees them. */
uint32_t *loader_add_merged_paths(struct loader *loader, const struct merged *merged);
/* The path that is one synthetic frame under the root. */
uint32_t loader_synthetic_path(struct loader *loader, const char *name);
/* Adds the image's metrics and groups, and their figures unless `shapes` is NULL. */
void loader_add_figures(struct loader *loader, struct process *process,
                        const struct stack_shape *shapes);

#define NO_SITE UINT32_MAX
struct image_sites {
    const struct site_block_record *blocks;
    size_t block_count;
    uint32_t *places; /* each site's index in its group, or NO_SITE */
};
/* Once the site counters are added up. */
void loader_add_lifetimes(struct loader *loader, struct process *process,
                          const struct image_sites *sites);
/* A metric's flags as they are after that. */
uint32_t lifetimes_settled_flags(const struct process *process, uint32_t flags);

/* Compiles the formulas, once every metric is known. */
void loader_compile_formulas(struct loader *loader);
/* Gives the profile the process groups of `merged`, whose path i is the profile's `paths[i]`. */
void loader_add_shared_figures(struct loader *loader, const uint32_t *paths);

/* Makes the profile's only process, which is loaded, a member of its process group. */
void loader_sum_process(struct loader *loader, const struct process *process);
/* Adds its sites to the process group's. Returns its TABLE_TOTALS. */
struct stored_table loader_sum_sites(struct loader *loader, uint32_t process_group);
void loader_sum_site_record(struct loader *loader, const struct figures_record *record);
/* Its summary, which takes the totals. */
struct image *process_summary_make(struct loader *loader, const struct process *process,
                                   struct stored_table totals);

static inline void process_damaged(struct process *process, const char *why) {
    if (!process->damage) process->damage = why;
}

static inline const char *loader_string(struct loader *loader, const struct process *process,
                                        uint32_t id) {
    return intern_text(&loader->profile->strings, image_string(process->image, id));
}
