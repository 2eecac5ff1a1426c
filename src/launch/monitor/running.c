#include "launch/monitor/running.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "base/text.h"
#include "format/staging.h"
#include "store/directory.h"
#include "store/image.h"
#include "store/link.h"

bool running_check(const char *directory, struct error *err) {
    struct directory files;
    if (!directory_list(directory, &files, err)) return false;
    bool found = false;
    VEC_EACH(path, files.profiles) found = found || image_file_is_running(*path);
    if (!found)
        error_set(err,
                  files.profiles.count ? "no process is recording into %s any more; read it with "
                                         "cairn report"
                                       : "%s holds no profile; name the directory of a cairn run",
                  directory);
    directory_free(&files);
    return found;
}

static bool is_running(const char *directory) {
    struct error ignored;
    return running_check(directory, &ignored);
}

char *running_newest(struct error *err) {
    char *newest = directory_newest(is_running);
    if (!newest)
        error_set(err, "no program is being profiled into this directory; name its profile or its "
                       "process id, or start one with cairn run or cairn attach");
    return newest;
}

char *running_file_of(pid_t pid) {
    char *path = text_format("/proc/%d/maps", pid);
    FILE *maps = fopen(path, "re");
    free(path);
    char *line = NULL;
    char *found = NULL;
    for (size_t size = 0; maps && !found && getline(&line, &size, maps) > 0;) {
        const char *name = strchr(line, '/');
        if (name && strstr(line, " rw-s ") && text_ends(name, PROFILE_SUFFIX "\n"))
            found = xstrndup(name, strlen(name) - 1);
    }
    free(line);
    if (maps) fclose(maps);
    return found;
}

/* A launcher holds its processes' files open. */
static char *file_held_by(DIR *descriptors) {
    for (const struct dirent *entry; (entry = readdir(descriptors));) {
        char link[PATH_MAX] = "";
        if (readlinkat(dirfd(descriptors), entry->d_name, link, sizeof link - 1) > 0 &&
            link[0] == '/' && text_ends(link, PROFILE_SUFFIX))
            return xstrdup(link);
    }
    return NULL;
}

/* Takes the directory. If a launcher stages in it, the run is better known by its own. */
static char *home_of(char *directory) {
    char *link = concat(directory, "/" STAGING_HOME, NULL);
    char *home = text_starts(directory, "/proc/") ? NULL : link_target(link);
    bool is_found = home && is_running(home);
    free(link);
    free(is_found ? directory : home);
    return is_found ? home : directory;
}

char *running_of_process(pid_t pid, struct error *err) {
    char *path = text_format("/proc/%d/fd", pid);
    DIR *descriptors = opendir(path);
    free(path);
    if (!descriptors) {
        error_set(err,
                  errno == ENOENT ? "there is no process %d, and no profile of that name; find its "
                                    "id with pgrep or ps"
                                  : "process %d belongs to another user; use sudo",
                  pid);
        return NULL;
    }
    char *file = running_file_of(pid);
    if (!file) file = file_held_by(descriptors);
    closedir(descriptors);
    if (!file) {
        error_set(err, "process %d is not being profiled; start with cairn attach %d", pid, pid);
        return NULL;
    }
    path = access(file, F_OK) == 0 ? xstrdup(file) : text_format("/proc/%d/root%s", pid, file);
    free(file);
    *strrchr(path, '/') = '\0';
    path = home_of(path);
    if (running_check(path, err)) return path;
    free(path);
    return NULL;
}
