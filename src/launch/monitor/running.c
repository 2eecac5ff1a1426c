#include "launch/monitor/running.h"

#include <errno.h>
#include <unistd.h>

#include "base/os/linux/proc.h"
#include "base/text.h"
#include "format/staging.h"
#include "store/directory.h"
#include "store/image.h"
#include "store/link.h"

bool running_require(const char *directory, struct error *err) {
    struct directory files;
    if (!directory_list(directory, &files, err)) return false;
    bool found = false;
    VEC_EACH(path, files.profiles) found = found || image_file_is_running(*path);
    char *operand = text_quoted(directory);
    if (!files.profiles.count)
        error_set(err, "%s holds no profile; name the directory of a cairn run", directory);
    else if (!found)
        error_set(err, "no process is recording into %s any more; read it with cairn report %s",
                  directory, operand);
    free(operand);
    directory_free(&files);
    return found;
}

static bool is_running(const char *directory) {
    struct error ignored;
    return running_require(directory, &ignored);
}

char *running_newest(struct error *err) {
    char *newest = directory_newest(is_running);
    if (!newest)
        error_set(err, "no program is being profiled into this directory; name its profile or its "
                       "process id, or start one with cairn run or cairn attach");
    return newest;
}

char *running_file_of(pid_t pid) {
    struct proc_maps maps = proc_maps(pid);
    char *found = NULL;
    VEC_EACH(mapping, maps.mappings)
        if (!found && mapping->shared && mapping->writable && !mapping->deleted &&
            text_ends(mapping->path, PROFILE_SUFFIX))
            found = xstrdup(mapping->path);
    proc_maps_free(&maps);
    return found;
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
    struct proc_links files;
    if (!proc_links_open(&files, pid, "fd")) {
        error_set(err,
                  errno == ENOENT ? "there is no process %d, and no profile of that name; find its "
                                    "id with pgrep or ps"
                                  : "process %d belongs to another user; use sudo",
                  pid);
        return NULL;
    }
    char *file = running_file_of(pid);
    /* A launcher does not map its processes' files, but has them open. */
    while (!file && proc_links_next(&files))
        if (files.target[0] == '/' && text_ends(files.target, PROFILE_SUFFIX))
            file = xstrdup(files.target);
    proc_links_close(&files);
    if (!file) {
        error_set(err, "process %d is not being profiled; start with cairn attach %d", pid, pid);
        return NULL;
    }
    char *path = concat(access(file, F_OK) == 0 ? "" : proc_path(pid, "root").text, file, NULL);
    free(file);
    *strrchr(path, '/') = '\0';
    path = home_of(path);
    if (running_require(path, err)) return path;
    free(path);
    return NULL;
}
