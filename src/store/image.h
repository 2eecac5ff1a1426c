/* image.h: one profile file, read as tables of records. A process writes one for each program image
 * that it runs, so exec starts a new one.
 * Sizes are checked here, so every table is safe to index up to its count. The ids inside the
 * records are not: their user checks them. The file may still be written by its process, so an
 * image is a copy, taken so that whatever a record refers to is in the copy too. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "base/bytes.h"
#include "base/error.h"
#include "format/tables.h"

struct image;

/* NULL, with `err` set, if no part of the file is readable. An unfinished file gets the tables
 * that its launcher saved beside it. */
struct image *image_open(const char *path, struct error *err);
/* The same, but reads only the tables whose IMAGE_TABLE bits are set; it cannot be compacted. */
struct image *image_open_tables(const char *path, uint64_t wanted, struct error *err);
#define IMAGE_TABLE(type) (UINT64_C(1) << (type))
/* The same over bytes that outlive the image; `name` is for messages. */
struct image *image_from_bytes(const void *bytes, size_t size, const char *name, struct error *err);
/* An image with no tables and no file, to be filled by image_take_table. */
struct image *image_new(void);
void image_close(struct image *image);

/* A descriptor to read a profile by, also through a link to a staged one; -1 with errno set. */
int image_file_open(const char *path);
/* True for a file that is empty or has no magic yet: its process could not record, or is only just
 * starting. image_open refuses such a file. */
bool image_file_is_blank(const char *path);
/* The bytes that the file has once it is unpacked, by its own account; 0 if it is no profile. */
uint64_t image_file_size(const char *path);
/* True if a process is recording into the file, or may be: see writer.h. */
bool image_file_is_running(const char *path);

/* True if its process was seen to be recording when the file was opened. */
bool image_is_running(const struct image *image);
bool image_is_finished(const struct image *image);
/* Why only a part of the file could be read, or NULL. */
const char *image_damage(const struct image *image);

/* All records of a table, as the type that its row gives. The image owns them. */
#define IMAGE_RECORDS(image, table, count) \
    ((const table##_RECORD *)image_table(image, table, sizeof(table##_RECORD), count))
/* The same for any type, with each record cut or zero-extended to `record_size`. */
const void *image_table(struct image *image, uint32_t type, size_t record_size, size_t *count);
/* Adds a table, or replaces the one of its type. The image frees the records. */
void image_take_table(struct image *image, uint32_t type, uint32_t record_size, size_t count,
                      const void *records);
/* The type of each table in turn, and 0 past the last. */
uint32_t image_table_type(const struct image *image, size_t index);
/* Never NULL. */
const struct process_record *image_process(struct image *image);
/* "" for an id that is 0 or out of range. */
const char *image_string(struct image *image, uint32_t id);

/* Writes a compact file to `path`, through a rename, with `process` as its process record. Tables
 * of every type are kept, known or not. The image must not be running, unless with PROCESS_RAN_ON.
 */
bool image_compact(struct image *image, const struct process_record *process, const char *path,
                   struct error *err);
/* The bytes of a compressed file with its tables as they are, for image_from_bytes. */
struct bytes image_pack(const struct image *image);
