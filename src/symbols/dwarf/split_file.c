#include "symbols/dwarf/split_file.h"

#include "base/alloc.h"
#include "base/bytes.h"
#include "symbols/elf/elf_image.h"

static const struct {
    const char *name;
    uint32_t column; /* its DW_SECT number in a package's index; 0 if all units share it */
} kinds[SPLIT_SECTIONS] = {
    [SPLIT_INFO] = {".debug_info.dwo", 1},
    [SPLIT_ABBREV] = {".debug_abbrev.dwo", 3},
    [SPLIT_STR_OFFSETS] = {".debug_str_offsets.dwo", 6},
    [SPLIT_RNGLISTS] = {".debug_rnglists.dwo", 8},
    [SPLIT_STR] = {".debug_str.dwo", 0},
    [SPLIT_INDEX] = {".debug_cu_index", 0},
};

struct split_file split_file_open(struct elf_file *file) {
    struct split_file split = {.file = file, .header = file ? elf64_getehdr(file->elf) : NULL};
    for (size_t i = 0; split.header && i < SPLIT_SECTIONS; i++) {
        struct section_data piece = section_data_find(file, kinds[i].name);
        const char *bytes = piece.bytes;
        if (piece.compression) bytes = split.unpacked[i] = malloc(piece.size);
        if (!bytes || (piece.compression && !section_data_unpack(&piece, split.unpacked[i])))
            continue;
        split.sections[i] = cursor_of(bytes, piece.size);
    }
    return split;
}

void split_file_close(struct split_file *split) {
    for (size_t i = 0; i < SPLIT_SECTIONS; i++) free(split->unpacked[i]);
    elf_file_close(split->file);
    *split = (struct split_file){0};
}

static uint64_t entry_of(struct cursor table, uint64_t index, unsigned size) {
    take(&table, index * size);
    return read_fixed(&table, size);
}

/* The unit's row in the index, counted from 1; or 0. */
static uint64_t find_row(struct cursor *index, uint64_t id) {
    uint64_t slots = read_fixed(index, 4);
    struct cursor ids = take(index, slots * 8), rows = take(index, slots * 4);
    uint64_t mask = slots - 1;
    for (uint64_t tries = 0, slot = id & mask; tries < slots; tries++) {
        uint64_t row = entry_of(rows, slot, 4);
        if (!row || entry_of(ids, slot, 8) == id) return row;
        slot = (slot + ((id >> 32 & mask) | 1)) & mask;
    }
    return 0;
}

/* Narrows a package's sections to one unit's parts. Returns the index's version, or 0. */
static unsigned narrow_to_unit(struct cursor *sections, uint64_t id) {
    struct cursor index = sections[SPLIT_INDEX];
    unsigned version = read_fixed(&index, 4) & 0xffff;
    uint64_t columns = read_fixed(&index, 4) & 0xff, units = read_fixed(&index, 4);
    uint64_t row = find_row(&index, id);
    if (!row) return 0;
    struct cursor offsets = take(&index, (units + 1) * columns * 4); /* after a row of DW_SECTs */
    for (size_t i = 0; i < SPLIT_STR; i++) {
        struct cursor whole = sections[i];
        sections[i] = (struct cursor){0};
        for (uint64_t column = 0; column < columns; column++) {
            if (entry_of(offsets, column, 4) != kinds[i].column) continue;
            take(&whole, entry_of(offsets, row * columns + column, 4));
            sections[i] = take(&whole, entry_of(index, (row - 1) * columns + column, 4));
        }
    }
    return version;
}

struct unit_strings {
    VEC(uint32_t) offsets;
    struct bytes text;
};

/* A package's strings are most of it, so only the unit's own are copied. */
static void narrow_strings(struct cursor *sections, unsigned version, struct unit_strings *out) {
    enum { MAX_TEXT = 1 << 30 };
    struct cursor offsets = sections[SPLIT_STR_OFFSETS];
    for (int header = version >= 5 ? 2 : 0; header; header--)
        VEC_PUSH(out->offsets, (uint32_t)read_fixed(&offsets, 4));
    while (offsets.at < offsets.end && out->text.count < MAX_TEXT) {
        struct cursor strings = sections[SPLIT_STR];
        take(&strings, read_fixed(&offsets, 4));
        const char *text = read_string(&strings);
        if (!text) text = "";
        VEC_PUSH(out->offsets, (uint32_t)bytes_add(&out->text, text, strlen(text) + 1));
    }
    if (!out->text.count) return;
    sections[SPLIT_STR] = cursor_of(out->text.items, out->text.count);
    sections[SPLIT_STR_OFFSETS] =
        cursor_of(out->offsets.items, out->offsets.count * sizeof(uint32_t));
}

static struct elf_file *make_file(const struct split_file *split, const struct cursor *sections) {
    struct section_data pieces[SPLIT_INDEX];
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        size_t size = (size_t)(sections[i].end - sections[i].at);
        pieces[i] =
            (struct section_data){kinds[i].name, (const char *)sections[i].at, size, size, 0};
    }
    size_t size;
    char *image = elf_image_build(split->header, pieces, COUNT_OF(pieces), &size);
    struct elf_file *file = image ? elf_file_from_bytes(image, size, split->file->path) : NULL;
    free(image);
    return file;
}

struct elf_file *split_file_extract(const struct split_file *split, uint64_t unit_id) {
    if (!split->sections[SPLIT_INFO].at) return NULL;
    if (!split->sections[SPLIT_INDEX].at) return make_file(split, split->sections);
    struct cursor sections[SPLIT_SECTIONS];
    memcpy(sections, split->sections, sizeof sections);
    unsigned version = narrow_to_unit(sections, unit_id);
    if (!version) return NULL;
    struct unit_strings strings = {0};
    narrow_strings(sections, version, &strings);
    struct elf_file *file = make_file(split, sections);
    VEC_FREE(strings.offsets);
    VEC_FREE(strings.text);
    return file;
}
