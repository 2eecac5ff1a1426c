#include "launch/run/staging.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/text.h"
#include "format/os/linux/file_systems.h"
#include "format/os/linux/writer.h"
#include "format/records/timeline.h"
#include "format/staging.h"
#include "launch/monitor/recordings.h"

static bool staging_is_needed(const char *directory) {
    struct statfs status;
    return statfs(directory, &status) == 0 && !file_system_is_safe(&status);
}

static bool allows_mapping(const char *directory) {
    char *path = concat(directory, "/.probe-XXXXXX", NULL);
    int fd = mkostemp(path, O_CLOEXEC);
    void *page = MAP_FAILED;
    if (fd >= 0) {
        page = mmap(NULL, PROFILE_PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        if (page != MAP_FAILED) munmap(page, PROFILE_PAGE);
        close(fd);
        unlink(path);
    }
    free(path);
    return page != MAP_FAILED;
}

/* A container's local storage goes when it is killed, and the staged files would go with it. */
static bool is_better_in_place(const char *directory) {
    struct stat namespace;
    struct statfs status;
    struct utsname system;
    if (stat(WRITER_NAMESPACE_FILE, &namespace) != 0 || namespace.st_ino == FIRST_PID_NAMESPACE ||
        statfs(directory, &status) != 0 || uname(&system) != 0)
        return false;
    return file_system_of(&status) == FILE_SYSTEM_USER_SPACE
               ? allows_mapping(directory)
               : file_system_can_overwrite(&status, system.release);
}

/* Returns the absolute path, or NULL with errno set. */
static char *make_inside(const char *parent) {
    char *pattern = concat(parent, "/" STAGING_PREFIX "XXXXXX", NULL);
    char *path = mkdtemp(pattern) ? realpath(pattern, NULL) : NULL;
    free(pattern);
    return path;
}

static char *make_local(void) {
    const char *const places[] = {getenv("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm"};
    char *path = NULL;
    struct statfs status;
    for (uint64_t room = STAGING_ROOM; room >= MIN_STAGING_ROOM; room /= STAGING_ROOM_STEP)
        for (size_t i = 0; !path && i < COUNT_OF(places); i++)
            if (places[i] && statfs(places[i], &status) == 0 &&
                file_system_can_stage(&status, room))
                path = make_inside(places[i]);
    return path;
}

/* Returns 0 or an errno. */
static int make_link(const char *target, const char *path) {
    if (symlink(target, path) == 0) return 0;
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0) return errno;
    int error = dprintf(fd, LINK_MAGIC "%s", target) < 0 ? errno : 0;
    if (close(fd) != 0 && !error) error = errno;
    if (error) unlink(path);
    return error;
}

bool staging_begin(struct staging *staging, struct run_directory *output, struct error *err) {
    const char *chosen = getenv(SETTING_LOCAL_DIR);
    if (chosen && !*chosen) chosen = NULL;
    if (!chosen && (!staging_is_needed(output->path) || is_better_in_place(output->path)))
        return true;
    char *local = chosen ? make_inside(chosen) : make_local();
    if (!local)
        return !chosen || error_set(err,
                                    "cannot make a directory in %s: %s; set " SETTING_LOCAL_DIR
                                    " to one on this host that you can write to",
                                    chosen, strerror(errno));
    struct stat home;
    /* Children that change user can then record here just if they could there. */
    if (stat(output->path, &home) == 0 && home.st_mode & S_ISVTX)
        chmod(local, home.st_mode & 01777);
    staging->home = output->path;
    staging->link = concat(output->path, "/", output->run, STAGED_SUFFIX, NULL);
    output->path = local;
    char *way_home = concat(local, "/" STAGING_HOME, NULL);
    make_link(staging->home, way_home);
    free(way_home);
    if (make_link(local, staging->link) != 0)
        text_complain("recording into %s until the program ends", local);
    return true;
}

/* These return 0 or an errno. */
static int copy_bytes(int from, int to, uint64_t left) {
    /* A local file system has refused by then what it has no room for. */
    struct statfs status;
    bool is_remote = fstatfs(to, &status) != 0 || file_system_of(&status) == FILE_SYSTEM_NETWORK;
    static char buffer[1 << 20];
    for (ssize_t size; (size = read(from, buffer, left < sizeof buffer ? left : sizeof buffer));
         left -= (uint64_t)size) {
        if (size < 0) return errno;
        for (ssize_t done = 0, step; done < size; done += step)
            if ((step = write(to, buffer + done, (size_t)(size - done))) < 0) return errno;
    }
    return is_remote && fsync(to) != 0 && errno != EINVAL ? errno : 0;
}

/* A profile that was not compacted ends in a large hole. */
static uint64_t bytes_to_copy(int fd) {
    struct profile_header header = {0};
    bool is_unfinished = pread(fd, &header, sizeof header, 0) == sizeof header &&
                         !(header.flags & PROFILE_FINISHED) && header.version == PROFILE_VERSION;
    if (is_unfinished) return header.used + -header.used % PROFILE_PAGE;
    return header.magic[0] ? UINT64_MAX : sizeof header;
}

/* Readers see the file only when it is whole, and the original goes only then. */
static int move_file(const char *from, const char *to) {
    if (rename(from, to) == 0) return 0;
    int source = open(from, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (source < 0) return errno;
    char *temporary = concat(to, ".XXXXXX", NULL);
    int target = mkostemp(temporary, O_CLOEXEC);
    int error = target < 0 ? errno : copy_bytes(source, target, bytes_to_copy(source));
    if (target >= 0 && close(target) != 0 && !error) error = errno;
    if (!error && rename(temporary, to) != 0) error = errno;
    if (target >= 0) unlink(error ? temporary : from);
    close(source);
    free(temporary);
    return error;
}

/* A process that is only just starting has a blank file, which it may fill at any moment. */
static bool is_in_use(const char *path, const char *run) {
    if (!text_ends(path, PROFILE_SUFFIX)) return false;
    if (!image_file_is_blank(path)) return image_file_is_running(path);
    struct recording recording;
    return recording_parse_name(text_basename(path), run, &recording) &&
           (kill((pid_t)recording.pid, 0) == 0 || errno != ESRCH);
}

/* A process may meanwhile be moving its own file. */
static int move_files(const char *local, const char *home, const char *run, bool links_the_rest) {
    DIR *directory = opendir(local);
    int failure = 0;
    for (const struct dirent *entry; directory && (entry = readdir(directory));) {
        if (entry->d_name[0] == '.') continue;
        char *from = concat(local, "/", entry->d_name, NULL);
        char *to = concat(home, "/", entry->d_name, NULL);
        int error = 0;
        /* Until a running process's profile has its own link, its samples stay beside it. */
        if (is_in_use(from, run))
            error = links_the_rest ? make_link(from, to) : 0;
        else if (links_the_rest || !text_ends(from, SAMPLES_SUFFIX))
            error = move_file(from, to);
        if (error && error != EEXIST && access(from, F_OK) == 0) failure = error;
        free(from);
        free(to);
    }
    if (directory) closedir(directory);
    return failure;
}

void staging_end(struct staging *staging, struct run_directory *output) {
    if (!staging->home) return;
    char *local = output->path;
    output->path = staging->home;
    run_directory_restore(output);
    int error = move_files(local, staging->home, output->run, false);
    if (!error) {
        char *way_home = concat(local, "/" STAGING_HOME, NULL);
        unlink(way_home);
        free(way_home);
        error = move_files(local, staging->home, output->run, true);
    }
    if (error)
        text_complain("warning: profiles are still in %s, as they could not be moved to %s: %s; "
                      "make room, and move them there",
                      local, output->shown, strerror(error));
    else
        unlink(staging->link);
    rmdir(local);
    free(local);
    free(staging->link);
    *staging = (struct staging){0};
}
