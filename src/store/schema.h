/* schema.h: the rows of format/tables.h as data, for code that treats every table alike. */
#pragma once
#include "format/tables.h"

enum { MAX_ID_FIELDS = 8 };

/* A uint32_t field of a record that holds an id in another table. */
struct id_field {
    uint32_t table; /* 0 ends the list */
    uint32_t offset;
    bool is_nonzero;
};

struct table_row {
    uint32_t record_size;
    enum merge_rule rule;
    struct id_field ids[MAX_ID_FIELDS + 1];
};

/* NULL for a type that this version does not know. */
const struct table_row *table_row(uint32_t type);

/* Gives what is to replace `id`, which is an id in `table`. */
typedef uint32_t id_translator(void *context, uint32_t table, uint32_t id);
/* Replaces every id that the row of `type` lists, record by record. */
void table_translate_ids(uint32_t type, void *records, size_t count, id_translator *translate,
                         void *context);

/* For listing some of the tables: {PROFILE_TABLES(TABLE_AS_TYPE)}. */
#define TABLE_AS_TYPE(name, ...) name,
