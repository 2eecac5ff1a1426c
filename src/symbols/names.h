/* names.h: symbolization: the function, file and line of each code address. Results are cached for
 * each binary, and stored beside the profiles. A binary is known by its build id, or else by its
 * path, size and time, so that all the processes of a run share its names. Callers first list the
 * addresses (names_want), then look them all up (names_resolve), then read the results (names_at).
 * Not thread-safe, though it uses threads itself. */
#pragma once
#include "format/allocators.h"
#include "format/names.h"
#include "store/image.h"

/* Strings belong to the `names`, and equal strings have equal addresses. */
struct source_frame {
    /* Demangled, without parameters or suffixes like .cold. Either is NULL if unknown. */
    const char *function, *file;
    uint32_t line;
    enum allocator_function allocator; /* what an address's innermost frame calls there */
    uint64_t version;                  /* of the file that was compiled: see source_version.h */
    const char *linkage;               /* as other tools spell it: see linkage.h; or NULL */
    uint32_t element_size;             /* see dwarf/element_size.h */
};

/* What is known of an address. The frames are outermost first: the function, then the calls inlined
 * into it. Each line is where that function stands. */
struct address_names {
    const struct source_frame *frames;
    size_t frame_count;  /* 0 if nothing is known */
    const char *callee;  /* the function that the source calls there; NULL if unknown */
    size_t twin_count;   /* how many functions were folded into this code; 0 if it is one's alone */
    bool is_system_call; /* in a function through which the C library makes many system calls */
};

/* Why a binary's names are poor, for the hint in a report. */
enum names_quality {
    NAMES_FULL,
    NAMES_NO_LINES,     /* a symbol table, but no debug information */
    NAMES_STRIPPED,     /* exported functions only */
    NAMES_FILE_GONE,    /* missing or unreadable */
    NAMES_FILE_DIFFERS, /* replaced by another build */
};

/* How far a lookup goes. What a lesser effort leaves out stays wanted, for a greater one. */
enum names_effort {
    NAMES_EFFORT_QUICK, /* of libraries with compressed debug files, only the symbols */
    NAMES_EFFORT_LOCAL, /* all that is on this machine */
    NAMES_EFFORT_ALL,   /* debuginfod too, if DEBUGINFOD_URLS is set; the default */
};

struct names;

struct names *names_new(void);
void names_free(struct names *names);

/* Adds the names that a file holds. It is trusted no more than a profile. */
bool names_load(struct names *names, const char *path, struct error *err);
/* Writes all the names, through a rename. */
bool names_save(const struct names *names, const char *path, struct error *err);

/* Notes the image's code and data frames that have no names yet. The image may then be closed.
 * It loses its copies of unlinked files, which are for naming and not to be passed on. */
void names_want(struct names *names, struct image *image);
/* Looks up all that is wanted, in the binaries on this machine. */
void names_resolve(struct names *names);
void names_set_effort(struct names *names, enum names_effort effort);
/* The tables that names_want reads, for image_open_tables. */
#define NAMES_TABLES                                                                        \
    (IMAGE_TABLE(TABLE_PROCESS) | IMAGE_TABLE(TABLE_STRINGS) | IMAGE_TABLE(TABLE_MODULES) | \
     IMAGE_TABLE(TABLE_MODULE_SYMBOLS) | IMAGE_TABLE(TABLE_FRAMES))

/* Those, and the image's copies of unlinked files if it may have any. NULL if it is unreadable. */
struct image *names_open_image(const char *path);

/* From now on, names_want keeps binaries open, so that deleting or replacing one loses no names.
 * `program` is opened at once, as it may be gone before its profile is first read. */
void names_keep_files_open(struct names *names, const char *program);
/* Closes the binaries that no image has mentioned since the previous call. */
void names_release_unused(struct names *names);

/* names_resolve in three steps, of which the second may run on any thread while `names` is used.
 * Taking gives NULL if nothing is wanted. Merging frees the batch. If it is never merged, its
 * addresses stay wanted, but `names` must outlive its run. */
struct names_batch;
struct names_batch *names_batch_take(struct names *names, enum names_effort effort);
void names_batch_run(struct names_batch *batch, bool parallel);
void names_batch_merge(struct names *names, struct names_batch *batch);
void names_batch_free(struct names_batch *batch);

/* From now on nothing may be loaded or wanted, and threads may share the calls below. */
void names_freeze(struct names *names);
/* A handle to the binary behind one of an image's modules, for the calls below. */
uint32_t names_binary(struct names *names, struct image *image, uint32_t module);
enum names_quality names_quality(const struct names *names, uint32_t binary);
/* The frames last until names are next loaded or resolved. For code that several functions share,
 * they say so, and names_of_twin gives the address as each of those functions has it. */
struct address_names names_at(const struct names *names, uint32_t binary, uint64_t address);
struct address_names names_of_twin(const struct names *names, uint32_t binary, uint64_t address,
                                   size_t twin);
