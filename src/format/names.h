/* names.h: the tables of a names file, which says what the addresses in a run's profiles are
 * called. It has a profile's header and sections, and its strings are in TABLE_STRINGS.
 * TABLE_NAMED_VERSIONS has a number for each frame: see symbols/source_version.h. */
#pragma once
#include <stdint.h>

#define NAMES_SUFFIX ".names"

enum { FILE_PIECE_SIZE = 4080 };

/* A part of the file of a module that has MODULE_NO_FILE. Those of one module follow each other.
 * They are in a profile until its launcher has read them. */
struct file_piece_record {
    uint32_t module; /* last */
    uint32_t size;
    uint64_t offset;
    uint8_t bytes[FILE_PIECE_SIZE];
};

/* Identified as in `module_record`. Its addresses follow those of the binaries before it. */
struct named_binary_record {
    uint32_t path; /* string */
    uint32_t address_count;
    uint64_t file_size;
    uint64_t file_mtime_ns;
    uint8_t build_id_size;
    uint8_t build_id[31];
    uint32_t quality; /* enum names_quality */
    uint32_t reserved;
};

enum named_address_flag {
    NAMED_DATA = 1,        /* a variable, not code */
    NAMED_PROVISIONAL = 2, /* from the symbol table alone: debug information would add to it */
    NAMED_SYSTEM_CALL = 4, /* in a helper of the C library, whose time is its caller's */
};

/* Its frames follow those of the addresses before it, outermost first. */
struct named_address_record {
    uint64_t address;
    uint32_t frame_count;
    uint32_t flags;
};

/* With frames: an address as one of the functions that share its code has it. Those frames follow
 * all of the addresses' own. Without: the callee of the address itself, if that may be a twin. */
struct named_twin_record {
    uint32_t address; /* an index into TABLE_NAMED_ADDRESSES; these ascend */
    uint32_t frame_count;
    uint32_t callee; /* string: the function that is called there; 0 if unknown */
};

struct named_frame_record {
    uint32_t function; /* string; 0 if unknown */
    uint32_t file;     /* string; 0 if unknown */
    uint32_t line;
    uint32_t element_size; /* in a standard container's method: see symbols/dwarf/element_size.h */
};

/* What suppression rules may name. There is one for each frame. */
struct named_linkage_record {
    uint32_t linkage;   /* string: see symbols/linkage.h; 0 if unknown */
    uint32_t allocator; /* enum allocator_function, in an address's last frame */
};
