/* names_internal.h: the inside of a `names`, for the files of this folder. */
#pragma once
#include "symbols/binary_fd.h"
#include "symbols/object.h"
#include "symbols/symbol.h"

enum entry_state {
    ENTRY_UNKNOWN,
    ENTRY_PROVISIONAL, /* NAMES_EFFORT_QUICK left its debug information unread */
    ENTRY_STORED,      /* from a file, so debug information may have been installed since */
    ENTRY_SETTLED,
};

/* A `struct answer`, with its frames in the names' own array. */
struct kept_answer {
    uint32_t first_frame, frame_count;
    const char *callee;
};

struct entry {
    uint64_t address, entry_start;
    struct kept_answer answer;
    uint32_t first_twin, twin_count;
    enum entry_state state;
    bool is_data, is_wanted, is_system_call;
};

struct binary {
    const char *path;
    struct module_record module;
    enum names_quality quality;
    VEC(struct entry) entries;
    struct idmap by_address;
    VEC(uint32_t) wanted; /* entries */
    VEC(struct symbol) copied_symbols;
    struct object *object;
    int fd;         /* see binary_fd.h; or -1 */
    char *copy;     /* all of an unlinked file, from a profile; or NULL */
    bool is_in_use; /* seen since the last names_release_unused */
};

struct names {
    enum names_effort effort;
    VEC(struct binary) binaries; /* binary 0 stands for none */
    struct interned identities;  /* with the same indices */
    struct interned strings;
    VEC(struct source_frame) frames;
    VEC(struct kept_answer) twins;
    bool keeps_files_open, is_frozen;
    int program_fd;
};

/* Both add what is missing. The pointer lasts until the next entry is added. */
uint32_t names_add_binary(struct names *names, const char *path,
                          const struct module_record *module);
struct entry *names_add_entry(struct binary *binary, uint64_t address);
