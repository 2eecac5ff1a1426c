#include "store/schema.h"

/* A field that is not a uint32_t does not compile. */
#define FIELD(field, table, is_nonzero) \
    { table, _Generic(((record *)0)->field, uint32_t : offsetof(record, field)), is_nonzero }
#define ID(field, table) FIELD(field, table, false)
#define NONZERO_ID(field, table) FIELD(field, table, true)
#define STRING(field) ID(field, TABLE_STRINGS)
#define NODE(field) ID(field, TABLE_NODES)
#define NO_IDS \
    { 0 }

/* Nor does a row without a rule, or two rows with one id. */
#define AS_CASE(name, id, type, rule, ...)                                                 \
    case name: {                                                                           \
        typedef type record;                                                               \
        static const struct table_row row = {sizeof(record), MERGE_##rule, {__VA_ARGS__}}; \
        return &row;                                                                       \
    }
#define AS_OUTPUT_CASE(name, id, type, field, ...) AS_CASE(name, id, type, OUTPUT, __VA_ARGS__)

const struct table_row *table_row(uint32_t type) {
    switch (type) {
        PROFILE_TABLES(AS_CASE)
        NAMES_FILE_TABLES(AS_CASE)
        MERGED_FILE_TABLES(AS_OUTPUT_CASE)
    default: return NULL;
    }
}

void table_translate_ids(uint32_t type, void *records, size_t count, id_translator *translate,
                         void *context) {
    const struct table_row *row = table_row(type);
    for (size_t i = 0; i < count; i++) {
        for (const struct id_field *field = row->ids; field->table; field++) {
            uint32_t *id = (uint32_t *)((char *)records + i * row->record_size + field->offset);
            *id = translate(context, field->table, *id);
        }
    }
}
