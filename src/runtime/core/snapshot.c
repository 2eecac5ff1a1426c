#include "runtime/core/snapshot.h"

#include "format/staging.h"
#include "runtime/base/lock.h"
#include "runtime/base/settings.h"
#include "runtime/core/process.h"
#include "runtime/os/copy.h"
#include "runtime/os/staging.h"
#include "runtime/profile/storage.h"
#include "runtime/util/text.h"

enum { LONGEST_LABEL = 64, MAX_SNAPSHOTS = 1 << 20 };

struct job {
    const char *label;
    uint32_t number;
};

static uint64_t size_of_copy(const struct os_file *file) {
    return round_up(file->used, PROFILE_PAGE);
}

static bool copy_sections(const struct os_file *file, struct os_copy *copy) {
    /* The last page's guard may lie past the last section. */
    const char *end = (const char *)os_file_at(file, file->used - 1) + 1;
    if (!os_copy_write(copy, file->used, end, size_of_copy(file) - file->used)) return false;
    for (int64_t rank = INT64_MAX, next = -1; rank >= 0; rank = next, next = -1) {
        for (uint64_t at = sizeof(struct profile_header), size; at < file->used; at += size) {
            const struct profile_section *section = os_file_at(file, at);
            size = sizeof *section +
                   round_up((size_t)section->record_size * section->capacity, PROFILE_ALIGNMENT);
            uint32_t own = table_copy_rank(section->type);
            if (own == rank && !os_copy_write(copy, at, section, size)) return false;
            if (own < rank && own > next) next = own;
        }
    }
    return true;
}

static bool copy_profile(const struct os_file *file, struct os_copy *copy) {
    const struct profile_header *header = os_file_at(file, 0);
    struct process_record process = *storage_process();
    process.flags |= PROCESS_RAN_ON;
    process.end_ns = storage_time_ns();
    process.resident_peak = os_resident_peak();
    uint64_t process_at = (uint64_t)((const char *)storage_process() - (const char *)header);
    return copy_sections(file, copy) && os_copy_write(copy, process_at, &process, sizeof process) &&
           os_copy_write(copy, 0, header, sizeof *header);
}

static void add_label(struct text *path, const char *label) {
    static const char punctuation[] = "-_+=,@";
    for (size_t i = 0; i < LONGEST_LABEL && label[i]; i++) {
        char c = label[i];
        bool is_plain = (c >= '0' && c <= '9') || ((c | ' ') >= 'a' && (c | ' ') <= 'z') ||
                        strchr(punctuation, c);
        text_add_bytes(path, is_plain ? &c : "_", 1);
    }
}

static void save(void *argument) {
    static uint32_t last_pid;
    static uint32_t last_number;
    struct job *job = argument;
    if (last_pid != os_process_id()) last_number = 0;
    last_pid = os_process_id();
    struct os_copy copy;
    int failure;
    do {
        struct text path = text_in(copy.path, sizeof copy.path);
        text_add(&path, storage_home());
        text_add(&path, "/");
        add_label(&path, job->label && *job->label ? job->label : "program");
        text_add(&path, ".");
        text_add_number(&path, last_pid);
        text_add(&path, ".");
        text_add_number(&path, ++last_number);
        text_add(&path, SNAPSHOT_SUFFIX);
        if (path.cut) return;
        failure = os_copy_create(&copy, size_of_copy(storage_file()));
    } while (os_file_name_was_taken(failure) && last_number < MAX_SNAPSHOTS);
    if (failure) return;
    bool is_whole = copy_profile(storage_file(), &copy);
    os_copy_close(&copy, is_whole);
    job->number = is_whole ? last_number : 0;
}

uint32_t snapshot_save(const char *label) {
    struct job job = {.label = label};
    run_locked(save, &job);
    return job.number;
}

static bool copy_home(const struct os_file *file, const char *home) {
    struct profile_header header = *(const struct profile_header *)os_file_at(file, 0);
    header.writer = (struct profile_writer){0};
    struct os_copy copy;
    if (os_copy_create_temporary(&copy, home, size_of_copy(file)) != 0) return false;
    bool is_whole = copy_sections(file, &copy) && os_copy_write(&copy, 0, &header, sizeof header);
    return os_copy_replace(&copy, is_whole, home);
}

/* An image that calls exec cannot move its own file, since the call may fail. */
static void move_home(void *unused) {
    (void)unused;
    const struct os_file *file = storage_file();
    const char *directory = storage_directory();
    char home[OS_PATH_MAX];
    if (!storage_path(directory, storage_sequence(), home)) return;
    bool is_staged = strcmp(home, file->path) != 0;
    if (is_staged && !os_staging_is_home(home) && copy_home(file, home))
        os_staging_discard(file->path);
    for (uint32_t earlier = storage_sequence(); earlier-- > 0;)
        if (!storage_path(directory, earlier, home) || !os_staging_collect(home)) return;
}

void snapshot_move_home(void) {
    const char *path = storage_file()->path;
    if (path[0] && (setting(SETTING_STAGED_FOR) || !text_after(path, setting(SETTING_OUTPUT))) &&
        process_owns_profile())
        run_locked(move_home, NULL);
}
