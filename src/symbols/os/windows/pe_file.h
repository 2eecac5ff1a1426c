/* pe_file.h: an EXE or a DLL, mapped as it lies on disk. No length or offset in it is trusted.
 * Addresses are offsets from the image's base. */
#pragma once
#include "base/os/windows/win32.h"
#include "format/profile.h"
#include "symbols/dwarf/cursor.h"
#include "symbols/symbol.h"

struct pe_file {
    const char *bytes;
    size_t size;
    IMAGE_FILE_HEADER header;
    IMAGE_OPTIONAL_HEADER64 optional; /* zeros in a 32-bit file */
    VEC(IMAGE_SECTION_HEADER) sections;
};

/* NULL unless it is a PE file. Windows lets nobody cut it short while it is open. */
struct pe_file *pe_file_open(const char *path);
void pe_file_close(struct pe_file *file);
/* Whether it is the binary that a process loaded. */
bool pe_file_is_module(const struct pe_file *file, const struct module_record *module);

/* Whether it names a PDB file. */
bool pe_file_has_pdb(const struct pe_file *file);

/* `size` bytes at an offset in the file, or at an address; NULL unless all are there. */
const void *pe_file_bytes(const struct pe_file *file, uint64_t offset, uint64_t size);
const void *pe_file_at(const struct pe_file *file, uint64_t address, uint64_t size);
/* One of the IMAGE_DIRECTORY_ENTRY_ tables. If it is missing, `*count` is 0. */
const void *pe_file_directory(const struct pe_file *file, int which, size_t entry_size,
                              size_t *count);
/* The string at `start`, or NULL if `start` is, or if the file ends first. */
const char *pe_file_string(const struct pe_file *file, const char *start);
/* A name that was too long for its symbol or section, or NULL. */
const char *pe_file_long_name(const struct pe_file *file, uint64_t offset);

/* The contents of the section of that name, or no bytes. */
struct cursor pe_file_section(const struct pe_file *file, const char *name);

/* The names are allocated. */
struct pe_symbols {
    struct symbol *items;
    size_t count, capacity;
};

/* These add the functions of the COFF table, which mingw's linker leaves, and the exported ones.
 * Each has the size of the unwind entry that it starts, or 0. */
void pe_file_symbols(const struct pe_file *file, struct pe_symbols *symbols);
void pe_file_exports(const struct pe_file *file, struct pe_symbols *symbols);
void pe_symbols_free(struct pe_symbols *symbols);
