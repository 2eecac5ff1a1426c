/* steps.h: the steps that turn an image into a part of a profile. For src/model alone. */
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

struct loader {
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
};
void loader_free(struct loader *loader);

/* Adds one of the profile's processes, whole, unless it comes with its `paths`. */
void loader_add_process(struct loader *loader, struct process *process);
/* Puts the processes in order and adds them all. */
void loader_add_all_processes(struct loader *loader);
/* Makes way for the next process, and keeps the call paths. */
void loader_forget_processes(struct loader *loader);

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

/* What the figures need to know of one of an image's nodes. */
struct stack_shape {
    uint32_t depth : 31, partial : 1;
    uint16_t recovered, scanned; /* frames found without such information; and those by a scan */
    uint32_t address;            /* the known address that it ends at, plus one; or 0 */
};

/* Sets the process's `paths`, and returns a shape for each node; the caller frees them. */
struct stack_shape *loader_add_paths(struct loader *loader, struct process *process);
/* Ends `names_later`. Returns each path's new id; the caller frees that. */
uint32_t *loader_name_paths(struct loader *loader);
/* The path that is one synthetic frame under the root. */
uint32_t loader_synthetic_path(struct loader *loader, const char *name);
/* Adds the image's metrics and groups, and their figures unless `shapes` is NULL. */
void loader_add_figures(struct loader *loader, struct process *process,
                        const struct stack_shape *shapes);
/* Compiles the formulas, once every metric is known. */
void loader_compile_formulas(struct loader *loader);

static inline void process_damaged(struct process *process, const char *why) {
    if (!process->damage) process->damage = why;
}

static inline const char *loader_string(struct loader *loader, const struct process *process,
                                        uint32_t id) {
    return intern_text(&loader->profile->strings, image_string(process->image, id));
}
