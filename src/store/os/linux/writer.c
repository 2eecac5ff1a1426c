/* A process is recording for as long as it has the file mapped, which exec, exit and detaching all
 * end, and which a later process with its id does not have. If its mappings may not be read, its
 * start time has to tell. In doubt it is present: a launcher replaces the file of one that is gone.
 */
#include "store/writer.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "format/os/linux/file_systems.h"
#include "format/os/linux/writer.h"

enum { PROC_PATH_SIZE = 96, REMEMBERED = 64 };

struct search {
    const struct profile_writer *writer;
    char name[PATH_MAX]; /* of the file */
};

static bool read_text(const char *path, char *text, size_t size) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? -1 : read(fd, text, size - 1);
    if (fd >= 0) close(fd);
    text[length > 0 ? length : 0] = '\0';
    return length > 0;
}

static bool read_link(const char *path, char target[PATH_MAX]) {
    ssize_t length = readlink(path, target, PATH_MAX - 1);
    target[length > 0 ? length : 0] = '\0';
    return length > 0;
}

static uint32_t namespace_at(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? (uint32_t)status.st_ino : 0;
}

/* Its folder may be spelled otherwise there, and " (deleted)" may follow. */
static bool is_same_name(const struct search *search, const char *path) {
    const char *theirs = text_basename(path);
    const char *suffix = strstr(theirs, PROFILE_SUFFIX);
    return suffix && strncmp(theirs, text_basename(search->name),
                             (size_t)(suffix - theirs) + strlen(PROFILE_SUFFIX)) == 0;
}

/* One lookup, where to list a large process's mappings takes milliseconds and holds it up. */
static bool has_first_page(const struct search *search, pid_t pid) {
    char path[PROC_PATH_SIZE];
    char target[PATH_MAX];
    uintmax_t page = search->writer->page;
    snprintf(path, sizeof path, "/proc/%d/map_files/%jx-%jx", pid, page,
             page + (uintmax_t)getpagesize());
    return read_link(path, target) && is_same_name(search, target);
}

static bool is_mapping_of_file(const struct search *search, const char *line) {
    if (!strstr(line, " rw-s ")) return false;
    const char *inode = line;
    for (int field = 0; inode && field < 4; field++) inode = strchr(inode + 1, ' ');
    return is_same_name(search, line) ||
           (inode && strtoull(inode, NULL, 10) == search->writer->inode &&
            strstr(line, PROFILE_SUFFIX));
}

/* Unknown if they may not be read, or if the thread has ended. */
static enum os_writer search_mappings(const struct search *search, pid_t pid, const char *thread) {
    char *path = text_format("/proc/%d/task/%s/maps", pid, thread);
    FILE *maps = fopen(path, "re");
    free(path);
    if (!maps) return WRITER_UNKNOWN;
    enum os_writer state = WRITER_UNKNOWN;
    char *line = NULL;
    for (size_t size = 0; state != WRITER_PRESENT && getline(&line, &size, maps) > 0;)
        state = is_mapping_of_file(search, line) ? WRITER_PRESENT : WRITER_GONE;
    /* The list is whole only if the thread has outlasted it. */
    if (state == WRITER_GONE && (ferror(maps) || pread(fileno(maps), line, 1, 0) != 1))
        state = WRITER_UNKNOWN;
    free(line);
    fclose(maps);
    return state;
}

/* The main thread has no mappings once it has ended, although the others run on. */
static enum os_writer search_threads(const struct search *search, pid_t pid) {
    char path[PROC_PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    DIR *threads = opendir(path);
    enum os_writer state = WRITER_UNKNOWN;
    for (const struct dirent *entry;
         threads && state == WRITER_UNKNOWN && (entry = readdir(threads));)
        if (entry->d_name[0] != '.') state = search_mappings(search, pid, entry->d_name);
    if (threads) closedir(threads);
    return state;
}

/* A main thread that has ended is a zombie too, until the last thread does. */
static bool is_zombie(const char *stat) {
    enum { NAME_FIELD = 2, THREADS_FIELD = 20 };
    const char *at = strrchr(stat, ')');
    if (!at || (!text_starts(at, ") Z") && !text_starts(at, ") X"))) return false;
    for (int field = NAME_FIELD; at && field < THREADS_FIELD; field++) at = strchr(at + 1, ' ');
    return at && strtol(at, NULL, 10) <= 1;
}

/* `pid` is as /proc numbers it. Unknown if /proc has no such process. */
static enum os_writer examine(const struct search *search, pid_t pid) {
    if (has_first_page(search, pid)) return WRITER_PRESENT;
    enum os_writer state = search_threads(search, pid);
    if (state != WRITER_UNKNOWN) return state;
    char path[PROC_PATH_SIZE];
    char stat[WRITER_STAT_SIZE];
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    if (!read_text(path, stat, sizeof stat)) return WRITER_UNKNOWN;
    uint32_t start = search->writer->start;
    return is_zombie(stat) || (start && writer_start(stat) != start) ? WRITER_GONE : WRITER_PRESENT;
}

/* The id that a process has in its own namespace, or 0. */
static uint32_t own_id_of(pid_t pid) {
    char path[PROC_PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d/status", pid);
    FILE *status = fopen(path, "re");
    uint32_t id = 0;
    char *line = NULL;
    for (size_t size = 0; status && !id && getline(&line, &size, status) > 0;)
        if (text_starts(line, "NSpid:\t")) id = (uint32_t)strtoul(strrchr(line, '\t'), NULL, 10);
    free(line);
    if (status) fclose(status);
    return id;
}

/* After `unshare --pid`, /proc may still be that of the namespace outside. */
static bool is_proc_ours(void) {
    char self[PATH_MAX];
    return read_link("/proc/self", self) && strtol(self, NULL, 10) == getpid();
}

static bool has_writers_id(const struct profile_writer *writer, pid_t pid) {
    char path[PROC_PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d/ns/pid", pid);
    uint32_t namespace = namespace_at(path); /* another user's cannot be read */
    if (namespace && writer->pid_namespace && namespace != writer->pid_namespace) return false;
    return own_id_of(pid) == writer->pid;
}

/* For a process that /proc may know by another id. */
static bool is_among_all(const struct search *search) {
    static _Thread_local pid_t found_before[REMEMBERED];
    const struct profile_writer *writer = search->writer;
    pid_t *found = &found_before[(writer->pid + writer->pid_namespace) % REMEMBERED];
    if (*found && has_writers_id(writer, *found) && examine(search, *found) == WRITER_PRESENT)
        return true;
    *found = 0;
    DIR *processes = opendir("/proc");
    for (const struct dirent *entry; processes && !*found && (entry = readdir(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid && has_writers_id(writer, pid) && examine(search, pid) == WRITER_PRESENT)
            *found = pid;
    }
    if (processes) closedir(processes);
    return *found;
}

static bool is_of_another_boot(const struct profile_writer *writer) {
    char id[64];
    return writer->boot && read_text(WRITER_BOOT_FILE, id, sizeof id) &&
           writer_boot(id) != writer->boot;
}

static bool is_shared_with_other_hosts(int fd) {
    struct statfs status;
    return fstatfs(fd, &status) == 0 && (file_system_of(&status) == FILE_SYSTEM_NETWORK ||
                                         file_system_of(&status) == FILE_SYSTEM_USER_SPACE);
}

enum os_writer os_find_writer(const struct profile_writer *writer, int fd, bool is_descendant) {
    if (is_of_another_boot(writer))
        return is_shared_with_other_hosts(fd) ? WRITER_UNKNOWN : WRITER_GONE;
    struct search search = {.writer = writer};
    char path[PROC_PATH_SIZE];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    if (!read_link(path, search.name)) return WRITER_UNKNOWN;
    pid_t pid = (pid_t)(writer->pid & INT_MAX);
    uint32_t ours = namespace_at(WRITER_NAMESPACE_FILE);
    if (ours == writer->pid_namespace) {
        if (kill(pid, 0) != 0 && errno == ESRCH) return WRITER_GONE;
        if (is_proc_ours()) {
            enum os_writer state = examine(&search, pid);
            if (state != WRITER_UNKNOWN) return state;
            /* It has just ended, or /proc is mounted with hidepid. */
            return kill(pid, 0) != 0 && errno == ESRCH ? WRITER_GONE : WRITER_PRESENT;
        }
    }
    if (is_among_all(&search)) return WRITER_PRESENT;
    return is_descendant || ours == writer->pid_namespace || ours == FIRST_PID_NAMESPACE
               ? WRITER_GONE
               : WRITER_UNKNOWN;
}

void os_lock_for_writer(int fd, bool locked) { flock(fd, locked ? LOCK_EX | LOCK_NB : LOCK_UN); }
