#include "store/jit.h"

#include "base/alloc.h"
#include "format/records/jit.h"
#include "store/jit_map.h"

enum { LONGEST_LINE = 4096, MAX_TEXT = 1 << 28 };

struct jit {
    VEC(struct jit_name_record) names;
    VEC(char) text; /* starts with a NUL, so that a name of 0 is none */
};

static int by_address(const void *left, const void *right) {
    uint64_t a = ((const struct jit_name_record *)left)->address;
    uint64_t b = ((const struct jit_name_record *)right)->address;
    return (a > b) - (a < b);
}

static size_t first_from(const struct jit_name_record *names, size_t count, uint64_t address) {
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (names[middle].address < address)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* START SIZE NAME, with the numbers in hexadecimal. A later line replaces an earlier one. */
static void take_line(struct jit *jit, char *line) {
    char *at;
    uint64_t start = strtoull(line, &at, 16);
    uint64_t size = *at == ' ' || *at == '\t' ? strtoull(at, &at, 16) : 0;
    const char *name = at + strspn(at, " \t");
    at[strcspn(at, "\r\n")] = '\0';
    if (name == at || !*name || jit->text.count > MAX_TEXT) return;
    uint32_t id = 0;
    for (size_t i = first_from(jit->names.items, jit->names.count, start);
         i < jit->names.count && jit->names.items[i].address - start < size; i++) {
        struct jit_name_record *record = &jit->names.items[i];
        if (strcmp(jit->text.items + record->name, name) == 0) continue;
        if (!id) {
            id = (uint32_t)jit->text.count;
            for (const char *c = name; c == name || c[-1]; c++) VEC_PUSH(jit->text, *c);
        }
        record->was_reused = record->name != 0;
        record->name = id;
    }
}

static void take_lines(struct jit *jit, FILE *map) {
    char line[LONGEST_LINE];
    VEC_PUSH(jit->text, '\0');
    qsort(jit->names.items, jit->names.count, sizeof *jit->names.items, by_address);
    for (bool starts = true; fgets(line, sizeof line, map);) {
        bool ends = strchr(line, '\n') != NULL;
        if (starts) take_line(jit, line);
        starts = ends;
    }
}

void jit_read_map(struct image *image) {
    size_t count;
    const struct frame_record *frames = IMAGE_RECORDS(image, TABLE_FRAMES, &count);
    struct jit jit = {0};
    for (size_t i = 0; i < count; i++)
        if (frames[i].kind == FRAME_CODE && !frames[i].module)
            VEC_PUSH(jit.names, (struct jit_name_record){.address = frames[i].address});
    FILE *map = jit.names.count ? jit_map_open(image) : NULL;
    if (!map) {
        VEC_FREE(jit.names);
        return;
    }
    take_lines(&jit, map);
    fclose(map);
    image_take_table(image, TABLE_JIT_NAMES, sizeof *jit.names.items, jit.names.count,
                     jit.names.items);
    image_take_table(image, TABLE_JIT_TEXT, 1, jit.text.count, jit.text.items);
}

const char *jit_name(struct image *image, uint64_t address) {
    size_t count;
    size_t size;
    const struct jit_name_record *names = IMAGE_RECORDS(image, TABLE_JIT_NAMES, &count);
    const char *text = IMAGE_RECORDS(image, TABLE_JIT_TEXT, &size);
    size_t i = first_from(names, count, address);
    if (i == count || names[i].address != address || !names[i].name || names[i].name >= size ||
        text[size - 1])
        return NULL;
    return text + names[i].name;
}

bool jit_has_reused_addresses(struct image *image) {
    size_t count;
    const struct jit_name_record *names = IMAGE_RECORDS(image, TABLE_JIT_NAMES, &count);
    for (size_t i = 0; i < count; i++)
        if (names[i].was_reused) return true;
    return false;
}
