#include "model/load/merged.h"

#include "model/load/steps.h"
#include "store/schema.h"

/* A process group's key names each of its metrics, which bounds their number. */
enum { KEY_BYTES_PER_METRIC = 2 };

static const uint32_t types[] = {MERGED_FILE_TABLES(TABLE_AS_TYPE)};
enum { TABLES_IN_FILE = COUNT_OF(types) + 2 };

bool image_is_merged(struct image *image) {
    size_t count;
    return IMAGE_RECORDS(image, TABLE_MEMBERS, &count) != NULL;
}

bool merged_refuse(const char *name, struct error *err) {
    return error_set(err, "%s is a damaged merged file; copy it again, or merge its inputs again",
                     name);
}

struct stored_table merged_table(const struct merged *merged, uint32_t type) {
#define AS_CASE(name, id, record, field, ...)                                   \
    case name:                                                                  \
        return (struct stored_table){name, sizeof(record), merged->field.count, \
                                     merged->field.items};
    switch (type) {
        MERGED_FILE_TABLES(AS_CASE)
    default:
        return (struct stored_table){TABLE_STRINGS, 1, merged->strings.count,
                                     merged->strings.items};
    }
}

static bool ids_are_sound(const struct merged *merged, uint32_t type) {
    struct stored_table table = merged_table(merged, type);
    for (const struct id_field *field = table_row(type)->ids; field->table; field++) {
        size_t limit = merged_table(merged, field->table).count;
        for (size_t i = 0; i < table.count; i++) {
            const char *record = (const char *)table.records + i * table.record_size;
            uint32_t id = *(const uint32_t *)(record + field->offset);
            if (id >= limit || (!id && field->is_nonzero) ||
                (id && field->table == TABLE_STRINGS && merged->strings.items[id - 1]))
                return false;
        }
    }
    return true;
}

/* What the rows cannot say. The ids are known to be sound. */
static bool values_are_sound(const struct merged *merged) {
    bool sound = merged->modules.count && merged->functions.count && merged->frames.count &&
                 merged->paths.count;
    VEC_EACH(module, merged->modules) sound &= module->quality <= NAMES_FILE_DIFFERS;
    VEC_EACH(function, merged->functions)
        sound &= function->kind >= FRAME_CODE && function->kind <= FRAME_DATA;
    for (size_t id = 1; id < merged->paths.count; id++)
        sound &= merged->paths.items[id].parent < id && merged->paths.items[id].frame;
    VEC_EACH(site, merged->sites) sound &= site->tag < SIZE_CLASSES;
    VEC_EACH(row, merged->lifetimes)
        sound &= row->size_class < SIZE_CLASSES && row->lifetime < LIFETIME_CLASSES;
    VEC_EACH(spread, merged->spreads)
        sound &= spread->metric < merged->process_groups.items[spread->process_group].metric_count;
    uint64_t metrics = 0;
    VEC_EACH(group, merged->process_groups) metrics += group->metric_count;
    uint64_t offset = 0;
    VEC_EACH(member, merged->members) {
        sound &= member->summary_offset == offset;
        offset += member->summary_size;
    }
    return sound && offset == merged->summaries.count &&
           metrics * KEY_BYTES_PER_METRIC <= merged->strings.count;
}

bool merged_read(struct merged *merged, struct image *image, const char *name, struct error *err) {
    *merged = (struct merged){.image = image};
#define READ(table, field) \
    merged->field.items = (void *)IMAGE_RECORDS(image, table, &merged->field.count);
#define READ_ROW(table, id, record, field, ...) READ(table, field)
    MERGED_FILE_TABLES(READ_ROW)
    READ(TABLE_STRINGS, strings)
    READ(TABLE_PROCESS_SUMMARIES, summaries)
    bool sound = !image_damage(image) && merged->strings.count &&
                 !merged->strings.items[merged->strings.count - 1];
    for (size_t i = 0; sound && i < COUNT_OF(types); i++) sound = ids_are_sound(merged, types[i]);
    return (sound && values_are_sound(merged)) || merged_refuse(name, err);
}

static void list_tables(const struct merged *merged, struct stored_table tables[TABLES_IN_FILE]) {
    for (size_t i = 0; i < COUNT_OF(types); i++) *tables++ = merged_table(merged, types[i]);
    tables[0] = merged_table(merged, TABLE_STRINGS);
    tables[1] = (struct stored_table){TABLE_PROCESS_SUMMARIES, 1, merged->summaries.count,
                                      merged->summaries.items};
}

bool merged_write(const struct merged *merged, const char *path, struct error *err) {
    struct stored_table tables[TABLES_IN_FILE];
    list_tables(merged, tables);
    return tables_write(path, tables, TABLES_IN_FILE, err);
}

struct bytes merged_pack(const struct merged *merged) {
    struct stored_table tables[TABLES_IN_FILE];
    list_tables(merged, tables);
    return tables_pack(tables, TABLES_IN_FILE);
}

void merged_free(struct merged *merged) {
    struct stored_table tables[TABLES_IN_FILE];
    list_tables(merged, tables);
    for (size_t i = 0; !merged->image && i < TABLES_IN_FILE; i++) free((void *)tables[i].records);
    image_close(merged->image);
    *merged = (struct merged){0};
}

/* They are stored in our own order, unless another version wrote them, so each search goes on from
 * where the last one ended. */
static void restore_statistics(struct process *process) {
    size_t count;
    const struct statistic_record *record = IMAGE_RECORDS(process->image, TABLE_STATISTICS, &count);
    for (size_t at = 0; count--; record++) {
        const char *key = image_string(process->image, record->key);
        for (size_t tried = 0; tried < STAT_COUNT; tried++, at = (at + 1) % STAT_COUNT) {
            if (strcmp(statistics[at].key, key) != 0) continue;
            process->stats[at] = record->value;
            break;
        }
    }
}

void merged_add_member(const struct merged *merged, const struct member_record *member,
                       struct profile *profile, struct image *summary, const char *file) {
    struct process *process = profile_add_image(profile, summary, file);
    process->identity = member->identity;
    process->process_group = member->process_group;
    process->running = member->was_running;
    if (member->damage)
        process->damage = intern_text(&profile->strings, merged_string(merged, member->damage));
    restore_statistics(process);
}

bool merged_open_member(const struct merged *merged, const struct member_record *member,
                        struct profile *profile) {
    const char *file = merged_string(merged, member->file);
    struct error ignored;
    struct image *image = image_from_bytes(merged->summaries.items + member->summary_offset,
                                           member->summary_size, file, &ignored);
    size_t sites = 0;
    if (image) (void)IMAGE_RECORDS(image, TABLE_SITES, &sites);
    if (!image || image_damage(image) || sites) {
        image_close(image);
        return false;
    }
    merged_add_member(merged, member, profile, image, file);
    return true;
}
