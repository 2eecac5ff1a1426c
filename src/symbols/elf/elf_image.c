#include "symbols/elf/elf_image.h"

#include <libdeflate.h>
#include <zstd.h>

#include "base/alloc.h"

enum {
    COMPRESSED_BY_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which older headers lack */
    MAX_RATIO = 1100,       /* more than deflate can reach */
    MAX_SECTIONS = 12,
    MAX_SECTION_NAME = 24,
};

/* The start of an image. The sections' contents follow. */
struct image_head {
    Elf64_Ehdr file;
    Elf64_Shdr sections[2 + MAX_SECTIONS];
    char names[MAX_SECTIONS * MAX_SECTION_NAME];
};

struct section_data section_data_find(const struct elf_file *file, const char *name) {
    GElf_Shdr header;
    const Elf_Data *data = elf_rawdata(elf_file_section(file, name, &header), NULL);
    if (!data || !data->d_buf) return (struct section_data){0};
    if (!(header.sh_flags & SHF_COMPRESSED))
        return (struct section_data){name, data->d_buf, data->d_size, data->d_size, 0};
    Elf64_Chdr packing;
    if (data->d_size < sizeof packing) return (struct section_data){0};
    memcpy(&packing, data->d_buf, sizeof packing);
    if (!packing.ch_type || packing.ch_size / MAX_RATIO > data->d_size)
        return (struct section_data){0};
    return (struct section_data){name, (const char *)data->d_buf + sizeof packing,
                                 data->d_size - sizeof packing, packing.ch_size, packing.ch_type};
}

bool section_data_unpack(const struct section_data *piece, char *out) {
    if (!piece->compression) return memcpy(out, piece->bytes, piece->size);
    if (piece->compression == COMPRESSED_BY_ZSTD)
        return ZSTD_decompress(out, piece->size, piece->bytes, piece->stored) == piece->size;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool done = inflater && libdeflate_zlib_decompress(inflater, piece->bytes, piece->stored, out,
                                                       piece->size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return done;
}

char *elf_image_build(const Elf64_Ehdr *like, const struct section_data *pieces, size_t count,
                      size_t *size) {
    if (count > MAX_SECTIONS) return NULL;
    *size = sizeof(struct image_head);
    for (size_t i = 0; i < count; i++) *size += pieces[i].size;
    char *image = malloc(*size);
    if (!image) return NULL;

    struct image_head head = {.file = *like};
    head.file.e_phoff = head.file.e_phnum = 0;
    head.file.e_shoff = offsetof(struct image_head, sections);
    head.file.e_shstrndx = 1;
    head.file.e_shnum = 2;
    head.sections[1] = (Elf64_Shdr){.sh_type = SHT_STRTAB,
                                    .sh_offset = offsetof(struct image_head, names),
                                    .sh_size = sizeof head.names};
    char *name = head.names + 1;
    size_t offset = sizeof head;
    for (size_t i = 0; i < count; offset += pieces[i++].size) {
        if (!pieces[i].size || !section_data_unpack(&pieces[i], image + offset)) continue;
        head.sections[head.file.e_shnum++] = (Elf64_Shdr){.sh_name = (uint32_t)(name - head.names),
                                                          .sh_type = SHT_PROGBITS,
                                                          .sh_offset = offset,
                                                          .sh_size = pieces[i].size};
        name = stpcpy(name, pieces[i].name) + 1;
    }
    memcpy(image, &head, sizeof head);
    return image;
}
