#include "store/image.h"

#include "base/alloc.h"
#include "format/records/timeline.h"
#include "store/file_reader.h"
#include "store/jit.h"
#include "store/link.h"
#include "store/pages.h"
#include "store/table_writer.h"

#define ALL_TABLES UINT64_MAX
#define SECTION_HEADER sizeof(struct profile_section)

enum {
    MAX_TABLES = 256,
    MAX_RECORD_GROWTH =
        8, /* a record that seems to have grown more since it was written is false */
};

struct image {
    char *path;
    const char *damage;
    bool running, finished, whole_file;
    VEC(struct stored_table) tables;  /* with the record sizes of the file */
    VEC(struct stored_table) resized; /* copies with the sizes that callers asked for */
    VEC(void *) owned;
    const char *strings;
    size_t strings_size;
};

struct section {
    uint64_t offset;
    struct profile_section header;
};

struct image_reader {
    struct image *image;
    struct file_reader *file;
    VEC(struct section) sections;
    uint64_t scanned; /* where the next section starts */
    bool stuck;
    bool checks_pages;
    bool shares_bytes; /* tables point into the unpacked file, which only pays if all are read */
};

static const char CUT_SHORT[] = "the file is cut short";
static const char LOST_PAGE[] = "a page of it was lost, as in a power cut";
static const char BAD_SECTION[] = "a section's header is corrupt";

static void note_damage(struct image *image, const char *why) {
    if (!image->damage) image->damage = why;
}

static struct stored_table *find_table(const struct image *image, uint32_t type) {
    VEC_EACH(table, image->tables) {
        if (table->type == type) return table;
    }
    return NULL;
}

/* Returns why the next section is unreadable, or NULL. */
static const char *scan_section(struct image_reader *reader) {
    struct section section = {.offset = reader->scanned};
    const struct profile_section *header = &section.header;
    if (file_reader_read(reader->file, section.offset, &section.header, SECTION_HEADER) <
        SECTION_HEADER)
        return CUT_SHORT;
    uint64_t size = (uint64_t)header->capacity * header->record_size;
    uint64_t room = reader->file->header.used - section.offset;
    if (!header->type || !header->record_size || room < SECTION_HEADER ||
        size > room - SECTION_HEADER)
        return BAD_SECTION;

    struct image *image = reader->image;
    const struct stored_table *table = find_table(image, header->type);
    if (table ? table->record_size != header->record_size : image->tables.count == MAX_TABLES)
        return BAD_SECTION;
    if (!table)
        VEC_PUSH(image->tables,
                 (struct stored_table){.type = header->type, .record_size = header->record_size});
    VEC_PUSH(reader->sections, section);
    uint64_t step = SECTION_HEADER + size + -size % PROFILE_ALIGNMENT;
    reader->scanned += step > size && step < room ? step : room;
    return NULL;
}

static void scan_new_sections(struct image_reader *reader) {
    file_reader_refresh(reader->file);
    while (!reader->stuck && reader->scanned < reader->file->header.used) {
        const char *problem = scan_section(reader);
        if (problem) note_damage(reader->image, problem);
        reader->stuck = problem != NULL;
    }
}

/* Settles how many of a section's records to read, and leaves that in `claimed`. */
static uint64_t measure_section(struct image_reader *reader, struct section *section) {
    struct file_reader *file = reader->file;
    struct profile_section *header = &section->header;
    struct profile_section now;
    if (file->running && file_reader_read(file, section->offset, &now, sizeof now) == sizeof now)
        header->claimed = now.claimed;
    if (header->claimed > header->capacity) header->claimed = header->capacity;

    uint64_t start = section->offset + SECTION_HEADER;
    uint64_t present = file->size > start ? (file->size - start) / header->record_size : 0;
    if (header->claimed > present) {
        note_damage(reader->image, CUT_SHORT);
        header->claimed = (uint32_t)present;
    }
    return (uint64_t)header->claimed * header->record_size;
}

static void copy_records(struct image_reader *reader, struct stored_table *table, uint64_t size) {
    char *records = size <= reader->file->budget ? malloc(size) : NULL;
    if (!records) {
        note_damage(reader->image, "a table is too large for its file, or for this machine");
        return;
    }
    reader->file->budget -= size;
    VEC_PUSH(reader->image->owned, records);
    size_t done = 0;
    VEC_EACH(section, reader->sections) {
        if (section->header.type != table->type) continue;
        size_t wanted = (size_t)section->header.claimed * table->record_size;
        size_t got = file_reader_read(reader->file, section->offset + SECTION_HEADER,
                                      records + done, wanted);
        if (got == wanted && reader->checks_pages &&
            !pages_are_intact(reader->file, section->offset, &section->header, records + done))
            note_damage(reader->image, LOST_PAGE);
        done += got;
        if (got == wanted) continue;
        note_damage(reader->image, CUT_SHORT);
        break;
    }
    table->records = records;
    table->count = done / table->record_size;
}

static void load_table(struct image_reader *reader, struct stored_table *table) {
    uint64_t size = 0;
    size_t pieces = 0;
    const struct section *last = NULL;
    VEC_EACH(section, reader->sections) {
        if (section->header.type != table->type) continue;
        size += measure_section(reader, section);
        pieces++;
        last = section;
    }
    if (!size) return;
    if (pieces > 1 || !reader->shares_bytes) {
        copy_records(reader, table, size);
        return;
    }
    table->records = reader->file->unpacked + last->offset + SECTION_HEADER;
    table->count = last->header.claimed;
}

/* New sections are looked for after each table, in case a running process has added some. */
static void load_tables(struct image_reader *reader, uint64_t wanted) {
    scan_new_sections(reader);
    for (uint64_t above = UINT64_MAX;;) {
        struct stored_table *next = NULL;
        VEC_EACH(table, reader->image->tables) {
            uint64_t rank = table_copy_rank(table->type);
            if (rank < above && (!next || rank > table_copy_rank(next->type))) next = table;
        }
        if (!next) return;
        above = table_copy_rank(next->type);
        if (wanted != ALL_TABLES && (next->type >= 64 || !(wanted & IMAGE_TABLE(next->type))))
            continue;
        load_table(reader, next);
        scan_new_sections(reader);
    }
}

static void find_strings(struct image *image) {
    image->strings = IMAGE_RECORDS(image, TABLE_STRINGS, &image->strings_size);
    while (image->strings_size && image->strings[image->strings_size - 1]) image->strings_size--;
}

struct image *image_new(void) {
    return xcalloc(1, sizeof(struct image));
}

static struct image *load(struct file_reader *file, uint64_t wanted, struct error *err) {
    struct image *image = image_new();
    image->path = xstrdup(file->name);
    image->running = file->running;
    image->finished = file->header.flags & PROFILE_FINISHED;
    struct image_reader reader = {.image = image, .file = file, .scanned = sizeof file->header};
    reader.shares_bytes = file->unpacked && wanted == ALL_TABLES;
    reader.checks_pages = !image->finished && wanted == ALL_TABLES;
    load_tables(&reader, wanted);
    if (reader.checks_pages && !pages_keep_counters_whole(find_table(image, TABLE_SITE_COUNTERS),
                                                          find_table(image, TABLE_SITES)))
        note_damage(image, LOST_PAGE);
    VEC_FREE(reader.sections);
    if (file->corrupt) note_damage(image, "its compressed data is corrupt or cut short");
    if (file->size < file->header.used) note_damage(image, CUT_SHORT);
    if (reader.shares_bytes) {
        VEC_PUSH(image->owned, file->unpacked);
        file->unpacked = NULL;
    }

    if (image->damage && !image->tables.count) {
        error_set(err, "%s is unreadable, as %s; copy or record it again", image->path,
                  image->damage);
        image_close(image);
        return NULL;
    }
    find_strings(image);
    return image;
}

struct image *image_open_tables(const char *path, uint64_t wanted, struct error *err) {
    struct file_reader file;
    struct image *image = file_reader_open(&file, path, err) ? load(&file, wanted, err) : NULL;
    file_reader_close(&file);
    if (image) image->whole_file = wanted == ALL_TABLES;
    return image;
}

void image_take_table(struct image *image, uint32_t type, uint32_t record_size, size_t count,
                      const void *records) {
    struct stored_table table = {type, record_size, count, records};
    VEC_PUSH(image->owned, (void *)table.records);
    struct stored_table *old = find_table(image, table.type);
    if (old)
        *old = table;
    else if (table.count && image->tables.count < MAX_TABLES)
        VEC_PUSH(image->tables, table);
    VEC_EACH(copy, image->resized)
        if (copy->type == type) copy->type = 0;
    if (type == TABLE_STRINGS) find_strings(image);
}

struct bytes image_pack(const struct image *image) {
    return tables_pack(image->tables.items, image->tables.count);
}

uint32_t image_table_type(const struct image *image, size_t index) {
    return index < image->tables.count ? image->tables.items[index].type : 0;
}

static void take_samples(struct image *image, const struct image *samples) {
    VEC_EACH(table, samples->tables) {
        if (!table->count || find_table(image, table->type)) continue;
        size_t size = table->count * table->record_size;
        image_take_table(image, table->type, table->record_size, table->count,
                         xmemdup(table->records, size, size));
    }
}

struct image *image_open(const char *path, struct error *err) {
    /* The samples first, as they refer to the profile's nodes. */
    char *beside = concat(path, SAMPLES_SUFFIX, NULL);
    struct error ignored;
    struct image *samples = image_open_tables(beside, ALL_TABLES, &ignored);
    struct image *image = image_open_tables(path, ALL_TABLES, err);
    if (image && samples && !image->finished && !samples->damage) take_samples(image, samples);
    if (image && !image->finished) jit_read_map(image);
    image_close(samples);
    free(beside);
    return image;
}

struct image *image_from_bytes(const void *bytes, size_t size, const char *name,
                               struct error *err) {
    struct file_reader file;
    bool usable = file_reader_from_bytes(&file, bytes, size, name, err);
    struct image *image = usable ? load(&file, ALL_TABLES, err) : NULL;
    file_reader_close(&file);
    return image;
}

void image_close(struct image *image) {
    if (!image) return;
    VEC_EACH(block, image->owned) free(*block);
    VEC_FREE(image->owned);
    VEC_FREE(image->tables);
    VEC_FREE(image->resized);
    free(image->path);
    free(image);
}

bool image_is_running(const struct image *image) { return image->running; }
bool image_is_finished(const struct image *image) { return image->finished; }
const char *image_damage(const struct image *image) { return image->damage; }

static const void *resize_records(struct image *image, const struct stored_table *table,
                                  size_t size) {
    VEC_EACH(copy, image->resized) {
        if (copy->type == table->type && copy->record_size == size) return copy->records;
    }
    bool plausible = size <= (size_t)table->record_size * MAX_RECORD_GROWTH;
    char *records = plausible ? calloc(table->count, size) : NULL;
    if (!records) {
        note_damage(image, "a table's records have an impossible size");
        return NULL;
    }
    size_t kept = size < table->record_size ? size : table->record_size;
    for (size_t i = 0; i < table->count; i++)
        memcpy(records + i * size, (const char *)table->records + i * table->record_size, kept);
    VEC_PUSH(image->owned, records);
    VEC_PUSH(image->resized,
             (struct stored_table){table->type, (uint32_t)size, table->count, records});
    return records;
}

const void *image_table(struct image *image, uint32_t type, size_t record_size, size_t *count) {
    const struct stored_table *table = find_table(image, type);
    const void *records = NULL;
    if (table && table->count)
        records = table->record_size == record_size ? table->records
                                                    : resize_records(image, table, record_size);
    *count = records ? table->count : 0;
    return records;
}

const struct process_record *image_process(struct image *image) {
    static const struct process_record unknown = {.rank = -1};
    size_t count;
    const struct process_record *process = IMAGE_RECORDS(image, TABLE_PROCESS, &count);
    return count ? process : &unknown;
}

const char *image_string(struct image *image, uint32_t id) {
    return id && id < image->strings_size ? image->strings + id : "";
}

bool image_compact(struct image *image, const struct process_record *process, const char *path,
                   struct error *err) {
    /* Rewriting a damaged file would make what is left of it look whole. */
    if ((image->running && !(process->flags & PROCESS_RAN_ON)) || image->damage ||
        !image->whole_file)
        return error_set(err, "%s is in use or damaged; it is left as it is", image->path);

    /* The record keeps any fields that a newer runtime added. */
    const struct stored_table *old = find_table(image, TABLE_PROCESS);
    size_t old_size = old && old->count ? old->record_size : 0;
    size_t size = old_size > sizeof *process ? old_size : sizeof *process;
    char *record = xcalloc(1, size);
    if (old_size) memcpy(record, old->records, old_size);
    memcpy(record, process, sizeof *process);

    struct stored_table tables[MAX_TABLES + 1] = {{TABLE_PROCESS, (uint32_t)size, 1, record}};
    size_t count = 1;
    /* In the order of their types, so that a file cut short keeps the tables that explain it. */
    for (uint32_t above = TABLE_PROCESS;; count++) {
        const struct stored_table *next = NULL;
        VEC_EACH(table, image->tables) {
            if (table->type > above && (!next || table->type < next->type)) next = table;
        }
        if (!next) break;
        tables[count] = *next;
        above = next->type;
    }
    char *staged = link_staged_file(path);
    bool written = tables_write_quickly(path, tables, count, err);
    if (written && staged) link_discard_staged(staged);
    free(staged);
    free(record);
    return written;
}
