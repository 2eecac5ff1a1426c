/* sections.h: a file's DWARF sections, ready for libdw. Compressed ones are unpacked here, because
 * libdw would unpack all of them, slowly, for each thread, and before 0.189 only from zlib. */
#pragma once
#include <elfutils/libdw.h>

#include "symbols/elf/elf_file.h"

struct sections {
    const struct elf_file *file;
    char *unpacked; /* an ELF image of just the sections that name addresses; NULL if not needed */
    size_t size;
};

bool sections_exist(const struct elf_file *file);
bool sections_are_compressed(const struct elf_file *file);

/* `file` may be NULL, and must outlive the result. */
struct sections sections_load(const struct elf_file *file);
void sections_free(struct sections *sections);

/* A libdw handle serves one thread. NULL if the DWARF is missing or unreadable. */
Dwarf *sections_begin(const struct sections *sections);
void sections_end(Dwarf *dwarf);
