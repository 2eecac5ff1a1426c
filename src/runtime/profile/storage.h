/* storage.h: this process's profile file. It is mapped into memory and written in place, so all
 * that was recorded survives a kill. It holds tables that only grow, each a chain of sections. A
 * record never moves.
 *
 * Context: any. Appending is lock-free until a section fills up. Ordering: a record is claimed
 * by a compare-and-swap on its section's count, before it is filled in. So a reader, or a kill,
 * may find it still zeroed or in part, and its writer must store the field that marks it valid
 * last, with release. A new section is published by a release store of the header's `used`. */
#pragma once
#include "format/counters.h"
#include "format/tables.h"
#include "runtime/os/os.h"

/* Define one with TABLE. A forked child finds it empty. */
struct table {
    uint32_t type, record_size, first_capacity;
    struct table_part *last;
    struct table *next_in_use;
};

/* `name` has a row in format/tables.h. `capacity` is the number of records in its first section. */
#define TABLE(name, capacity) \
    { .type = (name), .record_size = sizeof(name##_RECORD), .first_capacity = (capacity) }

/* A zeroed record, whose id is never 0; NULL if there is no room. */
void *table_append(struct table *table, uint32_t *id);
/* `id` came from table_append. Takes time logarithmic in the table's size. */
void *table_at(const struct table *table, uint32_t id);
/* One more than the highest id so far. */
uint32_t table_count(const struct table *table);

/* Under the lock. False if there is no file to record into. One that is not kept has no name. */
bool storage_open(bool is_kept);
/* Under the lock, when no thread can reach a record. A forked child has no mapping to give up. */
void storage_close(bool is_mapped);
/* Under the lock. */
const struct os_file *storage_file(void);
uint64_t storage_used_bytes(void);
struct process_record *storage_process(void);
/* The run's own directory. */
const char *storage_home(void);
/* Where profiles go: SETTING_OUTPUT, or the run's own directory once a launcher that staged it has
 * left. */
const char *storage_directory(void);
/* The name of an image of this process. False if it is too long. */
bool storage_path(const char *directory, uint32_t sequence, char path[OS_PATH_MAX]);
uint32_t storage_sequence(void);
/* Whether an earlier image with this process id has a profile in the run. */
bool storage_follows_exec(void);
/* Since the process began. */
uint64_t storage_time_ns(void);
/* Which counter an event that found no room belongs in. */
enum counter storage_drop_reason(void);

/* The string's id; 0 for NULL, or if there is no room. */
uint32_t storage_string(const char *string);
uint32_t storage_bytes(const char *bytes, size_t size);
/* NULL if there is no room, or after 1,000 notes. */
struct note_record *storage_note(enum note_level level, const char *text);

/* Makes room for `size` more bytes, or as many as it can, which then need no system call. */
void storage_reserve(size_t size);
void storage_trim(void);
/* For a child that was forked from inside a hook, and will return into it. What that hook writes
 * is discarded, and it finds no room for new records. */
void storage_cover_after_fork(void);
