/* merged.h: the tables of a merged file in memory: as read from one, or as they are being added up.
 * format/merged.h describes the records. */
#pragma once
#include "model/profile.h"
#include "store/table_writer.h"

/* Process group 0 stands for none. */
struct merged {
    struct image *image; /* owns the tables, if they were read */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): `field` is a name that it declares */
#define AS_FIELD(name, id, record, field, ...) VEC(record) field;
    MERGED_FILE_TABLES(AS_FIELD)
#undef AS_FIELD
    struct bytes strings, summaries;
};

bool image_is_merged(struct image *image);
/* Takes the image, and checks every id in it. Sums cannot be trusted in part, so any damage is a
 * failure. Call merged_free either way. */
bool merged_read(struct merged *merged, struct image *image, const char *name, struct error *err);
/* Says that the file is damaged. Always returns false. */
bool merged_refuse(const char *name, struct error *err);
bool merged_write(const struct merged *merged, const char *path, struct error *err);
/* The bytes of the file. */
struct bytes merged_pack(const struct merged *merged);
void merged_free(struct merged *merged);

static inline const char *merged_string(const struct merged *merged, uint32_t id) {
    return merged->strings.items + id;
}

/* One of MERGED_FILE_TABLES, or else the strings. */
struct stored_table merged_table(const struct merged *merged, uint32_t type);

/* Adds a member to a profile's processes, and takes its summary. */
void merged_add_member(const struct merged *merged, const struct member_record *member,
                       struct profile *profile, struct image *summary, const char *file);
/* The same with the stored summary and file name. False if the summary is damaged. */
bool merged_open_member(const struct merged *merged, const struct member_record *member,
                        struct profile *profile);
