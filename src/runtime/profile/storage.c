#include "runtime/profile/storage.h"

#include "format/staging.h"
#include "runtime/base/arena.h"
#include "runtime/base/counters.h"
#include "runtime/base/lock.h"
#include "runtime/base/settings.h"
#include "runtime/os/staging.h"
#include "runtime/util/text.h"

enum { DOUBLING_ENDS = 64 << 10, MAX_NOTES = 1000, MAX_SEQUENCE = 1 << 20, RETRY_NS = 1000000 };

/* One section of a table. */
struct table_part {
    struct profile_section *section;
    uint32_t first_id, capacity;
    struct table_part *previous;
};

static struct os_file file SPARSE;
static uint32_t file_sequence;
static struct profile_header *header;
static struct process_record *process;
static char *ancestor_page;
static struct table *tables_in_use;
/* While the disk is full, trying again at every event would slow the program. */
static uint64_t next_try_ns;
static struct table_part *spare_part;
/* In a forked child: the file is the parent's, and zeroed memory stands where it was mapped. */
static bool is_covered;

static struct table strings = TABLE(TABLE_STRINGS, 2048);
static struct table notes = TABLE(TABLE_NOTES, 8);

/* A page has the same bounds in memory as in the file. */
static uint64_t *guard_of_page(const void *address) {
    return (uint64_t *)(((uintptr_t)address | (PROFILE_PAGE - 1)) + 1) - 1;
}

/* The last one may lie past the section, where the next finds it. */
static void set_guards(const char *start, const char *end) {
    for (uint64_t *guard = guard_of_page(start); start < end && guard <= guard_of_page(end - 1);
         guard += PROFILE_PAGE / sizeof *guard)
        *guard = PROFILE_GUARD;
}

/* Before the claim, so that no record in use shows one. Another thread may win that claim and fill
 * its record, which a plain store would spoil. */
static void clear_guards(const char *start, const char *end) {
    for (uint64_t *guard = guard_of_page(start); (const char *)guard < end;
         guard += PROFILE_PAGE / sizeof *guard) {
        uint64_t expected = PROFILE_GUARD;
        COMPARE_SWAP(*guard, expected, 0);
    }
}

static struct profile_section *add_section(uint32_t type, uint32_t record_size, uint32_t capacity) {
    size_t size = sizeof(struct profile_section) +
                  round_up((size_t)record_size * capacity, PROFILE_ALIGNMENT);
    void *start = NULL;
    int failure = os_file_append(&file, size, &start);
    if (failure) {
        if (os_file_lacks_memory(failure)) {
            counter_add(COUNTER_MEMORY_FAILURES, 1);
            return NULL;
        }
        if (process) process->storage_errno = (uint32_t)failure;
        STORE_RELAXED(next_try_ns, os_monotonic_ns() + RETRY_NS);
        return NULL;
    }
    STORE_RELAXED(next_try_ns, 0);
    struct profile_section *section = start;
    *section =
        (struct profile_section){.type = type, .record_size = record_size, .capacity = capacity};
    set_guards((char *)(section + 1), (char *)start + size);
    STORE_RELEASE(header->used, file.used);
    return section;
}

struct growth {
    struct table *table;
    const struct table_part *full;
    uint32_t least;
};

static void grow(void *argument) {
    const struct growth *growth = argument;
    struct table *table = growth->table;
    struct table_part *last = table->last;
    if (last != growth->full || is_covered) return;
    uint32_t first_id = last ? last->first_id + last->capacity : 0;
    if (first_id > UINT32_MAX / 2) return;
    size_t capacity = larger(smaller(first_id, DOUBLING_ENDS / table->record_size), first_id / 8);
    capacity = larger(capacity, larger(table->first_capacity, growth->least + 1));

    if (!spare_part) spare_part = arena_allocate(sizeof *spare_part);
    struct table_part *part = spare_part;
    if (!part) return;
    *part =
        (struct table_part){.first_id = first_id, .capacity = (uint32_t)capacity, .previous = last};
    part->section = add_section(table->type, table->record_size, part->capacity);
    if (!part->section) return;
    spare_part = NULL;
    if (!last) {
        const char *first = (char *)(part->section + 1);
        clear_guards(first, first + table->record_size);
        STORE_RELEASE(part->section->claimed, 1); /* id 0 means none */
        table->next_in_use = tables_in_use;
        tables_in_use = table;
    }
    STORE_RELEASE(table->last, part);
}

static void *record_in(const struct table *table, const struct table_part *part, uint32_t index) {
    return (char *)(part->section + 1) + (size_t)index * table->record_size;
}

/* NULL if they do not fit. The rest of the section is then used up, since ids must not shift. */
static void *claim(const struct table *table, const struct table_part *part, uint32_t count,
                   uint32_t *id) {
    for (uint32_t index = LOAD_RELAXED(part->section->claimed); index < part->capacity;) {
        bool fits = count <= part->capacity - index;
        char *start = record_in(table, part, index);
        if (fits) clear_guards(start, start + (size_t)count * table->record_size);
        if (!COMPARE_SWAP(part->section->claimed, index, fits ? index + count : part->capacity))
            continue;
        *id = part->first_id + index;
        /* Checked last: a fork at any earlier point has made `index` one that is in use. */
        return fits && !LOAD_RELAXED(is_covered) ? start : NULL;
    }
    return NULL;
}

static void *append(struct table *table, uint32_t count, uint32_t *id) {
    for (;;) {
        const struct table_part *part = LOAD_ACQUIRE(table->last);
        void *record = part ? claim(table, part, count, id) : NULL;
        if (record) return record;
        *id = 0;
        if (LOAD_RELAXED(next_try_ns) && os_monotonic_ns() < LOAD_RELAXED(next_try_ns)) return NULL;
        run_locked(grow, &(struct growth){table, part, count});
        if (LOAD_ACQUIRE(table->last) == part) return NULL;
    }
}

void *table_append(struct table *table, uint32_t *id) { return append(table, 1, id); }

void *table_at(const struct table *table, uint32_t id) {
    const struct table_part *part = LOAD_ACQUIRE(table->last);
    while (part->first_id > id) part = part->previous;
    return record_in(table, part, id - part->first_id);
}

uint32_t table_count(const struct table *table) {
    const struct table_part *part = LOAD_ACQUIRE(table->last);
    return part ? part->first_id +
                      (uint32_t)smaller(LOAD_RELAXED(part->section->claimed), part->capacity)
                : 0;
}

uint32_t storage_bytes(const char *bytes, size_t size) {
    uint32_t id = 0;
    char *copy = append(&strings, (uint32_t)size + 1, &id);
    if (copy) memcpy(copy, bytes, size);
    return id;
}

uint32_t storage_string(const char *string) {
    return string ? storage_bytes(string, strnlen(string, 1 << 16)) : 0;
}

struct note_record *storage_note(enum note_level level, const char *text) {
    uint32_t id = 0;
    struct note_record *note = table_count(&notes) <= MAX_NOTES ? table_append(&notes, &id) : NULL;
    if (!note) return NULL;
    note->level = level;
    note->time_ns = storage_time_ns();
    STORE_RELEASE(note->text, storage_string(text));
    return note;
}

uint32_t storage_sequence(void) { return file_sequence; }

bool storage_follows_exec(void) { return !file.path[0] || file_sequence; }

static bool is_staged_by_launcher(void) {
    return setting(SETTING_STAGED_FOR) &&
           text_after(text_base_name(setting(SETTING_OUTPUT)), STAGING_PREFIX);
}

const char *storage_home(void) {
    return setting(is_staged_by_launcher() ? SETTING_STAGED_FOR : SETTING_OUTPUT);
}

const char *storage_directory(void) {
    bool was_left = is_staged_by_launcher() && os_staging_was_left(setting(SETTING_OUTPUT));
    return setting(was_left ? SETTING_STAGED_FOR : SETTING_OUTPUT);
}

bool storage_path(const char *directory, uint32_t sequence, char path[OS_PATH_MAX]) {
    struct text text = text_in(path, OS_PATH_MAX);
    text_add(&text, directory);
    text_add(&text, "/");
    text_add(&text, setting(SETTING_RUN));
    text_add(&text, ".");
    text_add_number(&text, os_process_id());
    text_add(&text, ".");
    text_add_number(&text, sequence);
    text_add(&text, PROFILE_SUFFIX);
    return !text.cut;
}

/* A process that execs keeps its id, and ids are used again, so the name has a sequence number. */
static bool create_file(void) {
    const char *directory = storage_directory();
    bool may_stage = !is_staged_by_launcher() || directory != setting(SETTING_OUTPUT);
    for (file_sequence = 0; file_sequence < MAX_SEQUENCE; file_sequence++) {
        char home[OS_PATH_MAX];
        if (!storage_path(directory, file_sequence, file.path) ||
            !storage_path(storage_home(), file_sequence, home))
            return false;
        int failure = may_stage ? os_staging_create(&file, setting(SETTING_LOCAL_DIR))
                                : os_staging_join(&file, home);
        if (!os_file_name_was_taken(failure)) return failure == 0;
    }
    return false;
}

static void *add_fixed_table(uint32_t type, uint32_t record_size, uint32_t count) {
    struct profile_section *section = add_section(type, record_size, count);
    if (!section) return NULL;
    char *records = (char *)(section + 1);
    clear_guards(records, records + (size_t)record_size * count);
    section->claimed = count;
    return records;
}

static void share_counters_with_children(uint64_t *counters) {
    counters_move_to(file.shared_page
                         ? (uint64_t *)(file.shared_page + ((char *)counters - (char *)header))
                         : NULL);
    if (ancestor_page) os_unmap(ancestor_page, os_page_size());
    ancestor_page = file.shared_page;
}

bool storage_open(bool is_kept) {
    for (struct table *table = tables_in_use; table; table = table->next_in_use) table->last = NULL;
    tables_in_use = NULL;
    process = NULL;
    next_try_ns = 0;
    spare_part = NULL;
    is_covered = false;

    void *start = NULL;
    if (!(is_kept ? create_file() : os_file_create_unnamed(&file) == 0) ||
        os_file_append(&file, sizeof *header, &start) != 0)
        return false;
    header = start;
    process = add_fixed_table(TABLE_PROCESS, sizeof *process, 1);
    uint64_t *counters = add_fixed_table(TABLE_COUNTERS, sizeof *counters, COUNTER_COUNT);
    if (!process || !counters) return false;
    share_counters_with_children(counters);
    *process = (struct process_record){.pid = os_process_id(),
                                       .start_unix_ns = os_unix_ns(),
                                       .start_monotonic_ns = os_monotonic_ns(),
                                       .rank = -1};
    os_file_describe_writer(&file, &header->writer);
    header->version = PROFILE_VERSION;
    header->flags = PROFILE_GUARDED;
    __atomic_thread_fence(__ATOMIC_RELEASE);
    memcpy(header->magic, PROFILE_MAGIC, sizeof header->magic);
    return true;
}

void storage_close(bool is_mapped) {
    counters_move_to(NULL);
    if (ancestor_page) os_unmap(ancestor_page, os_page_size());
    ancestor_page = NULL;
    for (size_t i = 0; is_mapped && i < file.window_count; i++)
        os_unmap(file.windows[i].start, file.windows[i].size);
    file.window_count = 0;
}

const struct os_file *storage_file(void) { return &file; }

uint64_t storage_used_bytes(void) { return LOAD_RELAXED(file.used); }

struct process_record *storage_process(void) {
    return process;
}

uint64_t storage_time_ns(void) { return os_monotonic_ns() - process->start_monotonic_ns; }

enum counter storage_drop_reason(void) {
    return process->storage_errno ? COUNTER_DROPPED_NO_STORAGE : COUNTER_DROPPED_NO_MEMORY;
}

static void reserve(void *wanted) {
    size_t size = file.window_count ? *(size_t *)wanted : 0;
    while (size >= DOUBLING_ENDS && os_file_reserve(&file, size) != 0) size /= 2;
}

void storage_reserve(size_t size) { run_locked(reserve, &size); }

static void trim(void *unused) {
    (void)unused;
    os_file_trim(&file);
}

void storage_trim(void) { run_locked(trim, NULL); }

void storage_cover_after_fork(void) {
    is_covered = true;
    counters_after_fork();
    os_file_cover(&file);
}
