/* elf_file.h: an open ELF file, and the search for the right one. */
#pragma once
#include <gelf.h>
#include <stdbool.h>
#include <sys/stat.h>

#include "format/profile.h"
#include "symbols/dwarf/cursor.h"

struct elf_file {
    int fd;
    Elf *elf;
    char *path;
    struct stat status; /* when it was opened */
};

/* NULL unless it is a regular ELF file. If it is cut short later, its lost pages read as zeros. */
struct elf_file *elf_file_open(const char *path);
/* The same through a copy of `fd`; `path` is where the file is, or was. */
struct elf_file *elf_file_from(int fd, const char *path);
/* The same for a copy of the bytes. */
struct elf_file *elf_file_from_bytes(const void *bytes, size_t size, const char *path);
void elf_file_close(struct elf_file *file);

/* In Unix nanoseconds; 0 for NULL. */
uint64_t elf_file_modified_ns(const struct elf_file *file);
/* False if it has been written to since it was opened, so that nothing read from it holds. */
bool elf_file_is_unchanged(const struct elf_file *file);
bool elf_file_has_build_id(const struct elf_file *file, const void *id, size_t size);
/* Whether it is the binary that a process loaded. */
bool elf_file_is_module(const struct elf_file *file, const struct module_record *module);

/* The next section after `section` (NULL to start), with its header and name. */
Elf_Scn *elf_file_next_section(const struct elf_file *file, Elf_Scn *section, GElf_Shdr *header,
                               const char **name);
/* The section of that name, if it has contents. `file` may be NULL. */
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);
/* Its bytes, decompressed, or none. */
struct cursor elf_file_contents(const struct elf_file *file, const char *section);
