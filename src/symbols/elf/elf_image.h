/* elf_image.h: an ELF file made in memory from sections of others, as libdw reads nothing else. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "symbols/elf/elf_file.h"

/* A section's bytes as they are stored, and its size once unpacked. All zeros is none. */
struct section_data {
    const char *name, *bytes;
    size_t stored, size;
    uint32_t compression;
};

struct section_data section_data_find(const struct elf_file *file, const char *name);
/* `out` has room for `piece->size` bytes. */
bool section_data_unpack(const struct section_data *piece, char *out);

/* Leaves out empty and damaged sections. The caller frees it; NULL if memory is short. */
char *elf_image_build(const Elf64_Ehdr *like, const struct section_data *pieces, size_t count,
                      size_t *size);
