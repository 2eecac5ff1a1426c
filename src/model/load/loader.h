/* loader.h: the steps that turn an image into a part of a profile. For src/model alone. */
#pragma once
#include "model/profile.h"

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
    uint32_t first_twin,
        twin_count;    /* in `addresses`: the same code, in each function that has it */
    uint8_t allocator; /* the enum allocator_function that it calls */
    bool is_system_call, is_operator_new;
    bool is_allocation; /* the path of one ends here */
};

struct merger {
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
    bool names_later; /* paths go by address, and are unfit to read, until merge_name_paths */
};
void merger_free(struct merger *merger);

/* Adds one of the profile's processes, whole, unless it comes with its `paths`. */
void merge_process(struct merger *merger, struct process *process);
/* Puts the processes in order and adds them all. */
void merge_all_processes(struct merger *merger);
/* Makes way for the next process, and keeps the call paths. */
void merge_forget_processes(struct merger *merger);

/* These give the profile's id for a thing, which is added if it is new. `file` is a string's id. */
uint32_t merge_module(struct merger *merger, const char *path, uint32_t flags,
                      enum names_quality quality);
uint32_t merge_function(struct merger *merger, struct function function);
uint32_t merge_frame(struct merger *merger, uint32_t function, uint32_t file, uint32_t line,
                     bool inlined, uint32_t overload);
uint32_t merge_source_frame(struct merger *merger, uint32_t module,
                            const struct frame_record *record, const struct source_frame *source,
                            bool inlined);
/* The same for the merger's own lists. */
uint32_t merge_binary(struct merger *merger, uint32_t module, uint32_t binary);
uint32_t merge_address(struct merger *merger, uint32_t binary, const struct frame_record *record);
const struct known_address *merge_name_address(struct merger *merger, uint32_t id);
/* Adds a named address's frames to a path. `caller` is the known address that the path ends with,
 * or IDMAP_NONE. It may decide among twins, and `*id` then becomes that twin's. */
uint32_t merge_extend_path(struct merger *merger, uint32_t path, uint32_t caller, uint32_t *id);
/* Notes which version of its file a frame's line is in. */
void merge_version(struct merger *merger, uint32_t frame, uint64_t version);
/* Notes the linkage names, by their string's id, of a copy of the frame's function. */
void merge_linkage(struct merger *merger, uint32_t frame, uint32_t text);
/* Notes that an allocation's call path ends at a known address. */
void merge_allocation(struct merger *merger, uint32_t path, uint32_t id);
/* Notes one of the calls that a frame with no line stands for. */
void merge_call(struct merger *merger, uint32_t frame, uint32_t address);

/* What the figures need to know of one of an image's nodes. */
struct stack_shape {
    uint32_t depth : 31, partial : 1;
    uint16_t recovered, scanned; /* frames found without such information; and those by a scan */
    uint32_t address;            /* the known address that it ends at, plus one; or 0 */
};

/* Sets the process's `paths`, and returns a shape for each node; the caller frees them. */
struct stack_shape *merge_paths(struct merger *merger, struct process *process);
/* Ends `names_later`. Returns each path's new id; the caller frees that. */
uint32_t *merge_name_paths(struct merger *merger);
/* The path that is one synthetic frame under the root. */
uint32_t merge_synthetic_path(struct merger *merger, const char *name);
/* Adds the image's metrics and groups, and their figures unless `shapes` is NULL. */
void merge_figures(struct merger *merger, struct process *process,
                   const struct stack_shape *shapes);
/* Compiles the formulas, once every metric is known. */
void merge_formulas(struct merger *merger);

static inline void process_damaged(struct process *process, const char *why) {
    if (!process->damage) process->damage = why;
}

static inline const char *merge_string(struct merger *merger, const struct process *process,
                                       uint32_t id) {
    return intern_text(&merger->profile->strings, image_string(process->image, id));
}
