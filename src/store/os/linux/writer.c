/* A process is recording for as long as it has the file mapped, which exec, exit and detaching all
 * end, and which a later process with its id does not have. If its mappings may not be read, its
 * start time has to tell. In doubt it is present: a launcher replaces the file of one that is gone.
 */
#include "store/writer.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os/linux/proc.h"
#include "base/text.h"
#include "format/os/linux/file_systems.h"
#include "format/os/linux/writer.h"

enum { REMEMBERED = 64 };

struct search {
    const struct profile_writer *writer;
    char name[PATH_MAX]; /* of the file */
};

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
    char target[PATH_MAX];
    uintmax_t page = search->writer->page;
    struct proc_path link =
        proc_path(pid, "map_files/%jx-%jx", page, page + (uintmax_t)getpagesize());
    return proc_read_link(link.text, target) && is_same_name(search, target);
}

static bool is_mapping_of_file(const struct search *search, const struct mapping *mapping) {
    return mapping->shared && mapping->writable &&
           (is_same_name(search, mapping->path) ||
            (mapping->inode == search->writer->inode && strstr(mapping->path, PROFILE_SUFFIX)));
}

/* The main thread has no mappings once it has ended, although the others run on. Unknown if no
 * thread's may be read. */
static enum os_writer search_threads(const struct search *search, pid_t pid) {
    proc_ids threads = proc_list(proc_path(pid, "task").text);
    enum os_writer state = WRITER_UNKNOWN;
    for (size_t i = 0; i < threads.count && state == WRITER_UNKNOWN; i++) {
        struct proc_maps maps = proc_maps(threads.items[i]);
        if (maps.is_whole) state = WRITER_GONE;
        VEC_EACH(mapping, maps.mappings)
            if (is_mapping_of_file(search, mapping)) state = WRITER_PRESENT;
        proc_maps_free(&maps);
    }
    VEC_FREE(threads);
    return state;
}

/* `pid` is as /proc numbers it. Unknown if /proc has no such process. */
static enum os_writer examine(const struct search *search, pid_t pid) {
    if (has_first_page(search, pid)) return WRITER_PRESENT;
    enum os_writer state = search_threads(search, pid);
    if (state != WRITER_UNKNOWN) return state;
    struct proc_stat stat = proc_stat(pid);
    if (!stat.state) return WRITER_UNKNOWN;
    bool is_zombie = proc_has_ended(stat.state) && stat.threads <= 1;
    uint32_t start = search->writer->start;
    return is_zombie || (start && stat.start != start) ? WRITER_GONE : WRITER_PRESENT;
}

/* After `unshare --pid`, /proc may still be that of the namespace outside. */
static bool is_proc_ours(void) {
    char self[PATH_MAX];
    return proc_read_link("/proc/self", self) && strtol(self, NULL, 10) == getpid();
}

static bool has_writers_id(const struct profile_writer *writer, pid_t pid) {
    uint32_t namespace = namespace_at(proc_path(pid, "ns/pid").text); /* 0 for another user's */
    if (namespace && writer->pid_namespace && namespace != writer->pid_namespace) return false;
    struct proc_status status;
    return proc_status(pid, &status) && (uint32_t)status.inner_id == writer->pid;
}

/* For a process that /proc may know by another id. */
static bool is_among_all(const struct search *search) {
    static _Thread_local pid_t found_before[REMEMBERED];
    const struct profile_writer *writer = search->writer;
    pid_t *found = &found_before[(writer->pid + writer->pid_namespace) % REMEMBERED];
    if (*found && has_writers_id(writer, *found) && examine(search, *found) == WRITER_PRESENT)
        return true;
    *found = 0;
    proc_ids processes = proc_list("/proc");
    VEC_EACH(pid, processes)
        if (!*found && has_writers_id(writer, *pid) && examine(search, *pid) == WRITER_PRESENT)
            *found = *pid;
    VEC_FREE(processes);
    return *found;
}

static bool is_of_another_boot(const struct profile_writer *writer) {
    char id[64];
    return writer->boot && proc_read(WRITER_BOOT_FILE, id, sizeof id) &&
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
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    if (!proc_read_link(path, search.name)) return WRITER_UNKNOWN;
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
