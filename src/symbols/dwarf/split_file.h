/* split_file.h: the .dwo sections of split DWARF, in an object file or in a .dwp package of many
 * units (DWARF 5, section 7.3.5). Once it is open, threads may share it. */
#pragma once
#include "symbols/dwarf/cursor.h"
#include "symbols/elf/elf_file.h"

enum split_section {
    SPLIT_INFO,
    SPLIT_ABBREV,
    SPLIT_STR_OFFSETS,
    SPLIT_RNGLISTS,
    SPLIT_STR,
    SPLIT_INDEX,
    SPLIT_SECTIONS
};

struct split_file {
    struct elf_file *file;
    const Elf64_Ehdr *header; /* NULL if there is nothing to read */
    struct cursor sections[SPLIT_SECTIONS];
    char *unpacked[SPLIT_SECTIONS];
};

/* Takes `file`, which may be NULL. */
struct split_file split_file_open(struct elf_file *file);
void split_file_close(struct split_file *split);
/* A plain .dwo file in memory, with that unit if it is here; or NULL. */
struct elf_file *split_file_extract(const struct split_file *split, uint64_t unit_id);
