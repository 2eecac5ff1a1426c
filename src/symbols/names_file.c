/* names_file.c: names to and from the tables of format/names.h. */
#include "base/bytes.h"
#include "store/table_writer.h"
#include "symbols/names_internal.h"

struct saved {
    struct bytes strings;
    struct idmap string_ids; /* by address, as the strings are interned */
    VEC(struct named_binary_record) binaries;
    VEC(struct named_address_record) addresses;
    VEC(struct named_frame_record) frames;
    VEC(uint64_t) versions;
    VEC(struct named_linkage_record) linkages;
    VEC(struct named_twin_record) twins;
    VEC(struct kept_answer) twin_answers;
    struct idmap twin_names; /* by address */
};

static uint32_t save_string(struct saved *saved, const char *text) {
    if (!text) return 0;
    uint32_t id = idmap_add(&saved->string_ids, (uintptr_t)text, (uint32_t)saved->strings.count);
    if (id == saved->strings.count) bytes_add(&saved->strings, text, strlen(text) + 1);
    return id;
}

static void save_frames(struct saved *saved, const struct names *names,
                        const struct kept_answer *answer) {
    for (size_t i = 0; i < answer->frame_count; i++) {
        const struct source_frame *frame = &names->frames.items[answer->first_frame + i];
        uint32_t function = save_string(saved, frame->function);
        uint32_t file = save_string(saved, frame->file);
        uint32_t linkage = save_string(saved, frame->linkage);
        VEC_PUSH(saved->frames,
                 (struct named_frame_record){function, file, frame->line, frame->element_size});
        VEC_PUSH(saved->linkages, (struct named_linkage_record){linkage, frame->allocator});
        VEC_PUSH(saved->versions, frame->version);
    }
}

/* A callee is of use only to choose among twins. */
static uint32_t save_callee(struct saved *saved, const char *callee) {
    bool is_twin = callee && idmap_find(&saved->twin_names, (uintptr_t)callee) != IDMAP_NONE;
    return is_twin ? save_string(saved, callee) : 0;
}

static void save_entry(struct saved *saved, const struct names *names, const struct entry *entry) {
    uint32_t flags = (entry->is_data ? NAMED_DATA : 0) |
                     (entry->state == ENTRY_PROVISIONAL ? NAMED_PROVISIONAL : 0) |
                     (entry->is_system_call ? NAMED_SYSTEM_CALL : 0);
    uint32_t index =
        VEC_PUSH(saved->addresses,
                 (struct named_address_record){entry->address, entry->answer.frame_count, flags});
    save_frames(saved, names, &entry->answer);
    uint32_t callee = save_callee(saved, entry->answer.callee);
    if (callee) VEC_PUSH(saved->twins, (struct named_twin_record){index, 0, callee});
    for (size_t i = 0; i < entry->twin_count; i++) {
        const struct kept_answer *twin = &names->twins.items[entry->first_twin + i];
        VEC_PUSH(saved->twins, (struct named_twin_record){index, twin->frame_count,
                                                          save_callee(saved, twin->callee)});
        VEC_PUSH(saved->twin_answers, *twin);
    }
}

static void save_binary(struct saved *saved, const struct names *names,
                        const struct binary *binary) {
    size_t before = saved->addresses.count;
    VEC_EACH(entry, binary->entries) {
        if (entry->state != ENTRY_UNKNOWN) save_entry(saved, names, entry);
    }
    if (saved->addresses.count == before) return;
    struct named_binary_record record = {.path = save_string(saved, binary->path),
                                         .address_count =
                                             (uint32_t)(saved->addresses.count - before),
                                         .file_size = binary->module.file_size,
                                         .file_mtime_ns = binary->module.file_mtime_ns,
                                         .build_id_size = binary->module.build_id_size,
                                         .quality = binary->quality};
    memcpy(record.build_id, binary->module.build_id, sizeof record.build_id);
    VEC_PUSH(saved->binaries, record);
}

#define TABLE_OF(type, vec) \
    { type, sizeof *(vec).items, (vec).count, (vec).items }

bool names_save(const struct names *names, const char *path, struct error *err) {
    struct saved saved = {0};
    VEC_PUSH(saved.strings, '\0');
    VEC_EACH(twin, names->twins)
        idmap_add(&saved.twin_names, (uintptr_t)names->frames.items[twin->first_frame].function, 0);
    VEC_EACH(binary, names->binaries) save_binary(&saved, names, binary);
    VEC_EACH(twin, saved.twin_answers) save_frames(&saved, names, twin);
    const struct stored_table tables[] = {
        TABLE_OF(TABLE_STRINGS, saved.strings),
        TABLE_OF(TABLE_NAMED_BINARIES, saved.binaries),
        TABLE_OF(TABLE_NAMED_ADDRESSES, saved.addresses),
        TABLE_OF(TABLE_NAMED_FRAMES, saved.frames),
        TABLE_OF(TABLE_NAMED_VERSIONS, saved.versions),
        TABLE_OF(TABLE_NAMED_TWINS, saved.twins),
        TABLE_OF(TABLE_NAMED_LINKAGES, saved.linkages),
    };
    bool written = tables_write(path, tables, COUNT_OF(tables), err);
    VEC_FREE(saved.strings);
    VEC_FREE(saved.binaries);
    VEC_FREE(saved.addresses);
    VEC_FREE(saved.frames);
    VEC_FREE(saved.versions);
    VEC_FREE(saved.linkages);
    VEC_FREE(saved.twins);
    VEC_FREE(saved.twin_answers);
    idmap_free(&saved.twin_names);
    idmap_free(&saved.string_ids);
    return written;
}

/* Deeper than any compiler inlines, and more than are looked for. They bound what one frame can
 * cost each call path. */
enum { MAX_INLINED_FRAMES = 1024, MAX_TWINS = 4096 };

struct reader {
    struct names *names;
    struct image *image;
    const struct named_address_record *addresses;
    const struct named_frame_record *frames;
    const uint64_t *versions;
    const struct named_linkage_record *linkages;
    const struct named_twin_record *twins;
    size_t address_count, frame_count, version_count, linkage_count, twin_count;
    size_t next_address, next_frame, next_twin, next_twin_frame;
    /* Each string is interned once, however many frames name it. */
    struct idmap interned;
    size_t text_left;
};

/* Ids that point into the middle of strings could make a small file fill the memory. */
static const char *load_string(struct reader *reader, uint32_t id) {
    struct interned *strings = &reader->names->strings;
    uint32_t index = idmap_find(&reader->interned, id);
    if (index == IDMAP_NONE) {
        const char *text = image_string(reader->image, id);
        size_t length = strnlen(text, reader->text_left);
        reader->text_left -= length;
        if (!length || !reader->text_left) return NULL;
        index = idmap_add(&reader->interned, id, intern(strings, text));
    }
    return strings->texts.items[index];
}

/* Passes over the next `count` frames, and unless `answer` is NULL gives it copies of them. */
static bool load_frames(struct reader *reader, size_t *next, uint32_t count,
                        struct kept_answer *answer) {
    if (count > reader->frame_count - *next || count > MAX_INLINED_FRAMES) return false;
    struct names *names = reader->names;
    size_t first = *next;
    *next += count;
    if (!answer) return true;
    *answer = (struct kept_answer){(uint32_t)names->frames.count, count, NULL};
    for (size_t i = first; i < *next; i++) {
        const struct named_frame_record *frame = &reader->frames[i];
        struct source_frame source = {.line = frame->line, .element_size = frame->element_size};
        source.function = load_string(reader, frame->function);
        source.file = load_string(reader, frame->file);
        if (i < reader->linkage_count) {
            source.linkage = load_string(reader, reader->linkages[i].linkage);
            uint32_t allocator = reader->linkages[i].allocator;
            source.allocator = allocator < ALLOCATOR_COUNT ? allocator : ALLOCATOR_OTHER;
        }
        if (i < reader->version_count) source.version = reader->versions[i];
        VEC_PUSH(names->frames, source);
    }
    return true;
}

/* `entry` is NULL if the address is known already. */
static bool load_twin(struct reader *reader, const struct named_twin_record *record,
                      struct entry *entry) {
    struct kept_answer twin;
    if (!load_frames(reader, &reader->next_twin_frame, record->frame_count, entry ? &twin : NULL))
        return false;
    if (!entry) return true;
    twin.callee = load_string(reader, record->callee);
    if (!twin.frame_count) {
        entry->answer.callee = twin.callee;
    } else if (entry->twin_count < MAX_TWINS) {
        VEC_PUSH(reader->names->twins, twin);
        entry->twin_count++;
    }
    return true;
}

static bool load_address(struct reader *reader, struct binary *binary) {
    size_t index = reader->next_address++;
    const struct named_address_record *record = &reader->addresses[index];
    struct entry *entry = names_add_entry(binary, record->address);
    if (entry->state >= ENTRY_STORED && entry->answer.frame_count) entry = NULL;
    if (entry) {
        entry->state = record->flags & NAMED_PROVISIONAL ? ENTRY_PROVISIONAL : ENTRY_STORED;
        entry->is_data = record->flags & NAMED_DATA;
        entry->is_system_call |= (record->flags & NAMED_SYSTEM_CALL) != 0;
    }
    if (!record->frame_count) entry = NULL;
    if (!load_frames(reader, &reader->next_frame, record->frame_count,
                     entry ? &entry->answer : NULL))
        return false;
    if (entry) {
        entry->first_twin = (uint32_t)reader->names->twins.count;
        entry->twin_count = 0;
    }
    while (reader->next_twin < reader->twin_count &&
           reader->twins[reader->next_twin].address == index)
        if (!load_twin(reader, &reader->twins[reader->next_twin++], entry)) return false;
    return true;
}

static bool load_binary(struct reader *reader, const struct named_binary_record *record) {
    struct module_record module = {.file_size = record->file_size,
                                   .file_mtime_ns = record->file_mtime_ns,
                                   .build_id_size = record->build_id_size};
    memcpy(module.build_id, record->build_id, sizeof module.build_id);
    const char *path = load_string(reader, record->path);
    if (!path || record->address_count > reader->address_count - reader->next_address ||
        record->quality > NAMES_FILE_DIFFERS)
        return false;
    uint32_t index = names_add_binary(reader->names, path, &module);
    struct binary *binary = &reader->names->binaries.items[index];
    if (!binary->entries.count || record->quality < binary->quality)
        binary->quality = record->quality;
    for (size_t i = 0; i < record->address_count; i++)
        if (!load_address(reader, binary)) return false;
    return true;
}

bool names_load(struct names *names, const char *path, struct error *err) {
    struct image *image = image_open(path, err);
    if (!image) return false;
    struct reader reader = {.names = names, .image = image};
    size_t count;
    const struct named_binary_record *binaries = IMAGE_RECORDS(image, TABLE_NAMED_BINARIES, &count);
    reader.addresses = IMAGE_RECORDS(image, TABLE_NAMED_ADDRESSES, &reader.address_count);
    reader.frames = IMAGE_RECORDS(image, TABLE_NAMED_FRAMES, &reader.frame_count);
    reader.versions = IMAGE_RECORDS(image, TABLE_NAMED_VERSIONS, &reader.version_count);
    reader.linkages = IMAGE_RECORDS(image, TABLE_NAMED_LINKAGES, &reader.linkage_count);
    reader.twins = IMAGE_RECORDS(image, TABLE_NAMED_TWINS, &reader.twin_count);
    for (size_t i = 0; i < reader.address_count; i++)
        reader.next_twin_frame += reader.addresses[i].frame_count;
    (void)IMAGE_RECORDS(image, TABLE_STRINGS, &reader.text_left);

    /* A wrong name is worse than none, so nothing is taken from a file that fails its checksum. */
    bool sound = !image_damage(image) && reader.next_twin_frame <= reader.frame_count;
    for (size_t i = 0; sound && i < count; i++) sound = load_binary(&reader, &binaries[i]);
    idmap_free(&reader.interned);
    image_close(image);
    return sound ||
           error_set(err, "%s is damaged; names come from the binaries, if they are here", path);
}
