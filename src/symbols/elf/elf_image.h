/* elf_image.h: an ELF file made in memory from sections of others, as libdw reads nothing else. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "symbols/elf/elf_file.h"

/* A section's bytes as they are stored, and its size once unpacked. All zeros is none. */
struct piece {
    const char *name, *bytes;
    size_t stored, size;
    uint32_t compression;
};

struct piece piece_find(const struct elf_file *file, const char *name);
/* `out` has room for `piece->size` bytes. */
bool piece_unpack(const struct piece *piece, char *out);

/* Leaves out the pieces that are empty or damaged. The caller frees it; NULL if memory is short. */
char *elf_image_build(const Elf64_Ehdr *like, const struct piece *pieces, size_t count,
                      size_t *size);
