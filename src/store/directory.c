#include "store/directory.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

#include "base/text.h"
#include "format/names.h"
#include "format/profile.h"
#include "format/staging.h"
#include "store/link.h"

static int compare_paths(const void *left, const void *right) {
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

static void sort_paths(char **paths, size_t count) {
    if (count) qsort(paths, count, sizeof *paths, compare_paths);
}

/* Adds the files, and puts the links to staged ones in `links`. */
static bool add_entries(const char *path, struct directory *listing, struct directory *links) {
    DIR *directory = opendir(path);
    if (!directory) return false;
    const char *separator = text_ends(path, "/") ? "" : "/";
    for (const struct dirent *entry; (entry = readdir(directory));) {
        const char *name = entry->d_name;
        if (text_ends(name, PROFILE_SUFFIX))
            VEC_PUSH(listing->profiles, concat(path, separator, name, NULL));
        else if (text_ends(name, NAMES_SUFFIX))
            VEC_PUSH(listing->names, concat(path, separator, name, NULL));
        else if (links && text_ends(name, STAGED_SUFFIX))
            VEC_PUSH(links->names, concat(path, separator, name, NULL));
        else if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            listing->others++;
    }
    closedir(directory);
    return true;
}

static void follow_link(const char *link, struct directory *listing) {
    listing->others++;
    if (add_entries(link, listing, NULL)) return;
    char *target = link_target(link);
    if (target && !add_entries(target, listing, NULL))
        VEC_PUSH(
            listing->elsewhere,
            text_format("%s stands for profiles in %s on that host, whose launcher is running or "
                        "was killed; move them here, and remove the link",
                        link, target));
    free(target);
}

bool directory_list(const char *path, struct directory *listing, struct error *err) {
    *listing = (struct directory){0};
    struct directory links = {0};
    if (!add_entries(path, listing, &links))
        return error_set(err,
                         "cannot read the directory %s: %s; check the path and its permissions",
                         path, strerror(errno));
    sort_paths(links.names.items, links.names.count);
    VEC_EACH(link, links.names) follow_link(*link, listing);
    directory_free(&links);
    sort_paths(listing->profiles.items, listing->profiles.count);
    sort_paths(listing->names.items, listing->names.count);
    return true;
}

void directory_free(struct directory *listing) {
    VEC_EACH(path, listing->profiles) free(*path);
    VEC_EACH(path, listing->names) free(*path);
    VEC_EACH(line, listing->elsewhere) free(*line);
    VEC_FREE(listing->elsewhere);
    VEC_FREE(listing->profiles);
    VEC_FREE(listing->names);
}

static double modified(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0) return 0;
    return (double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec / 1e9;
}

char *directory_newest(bool (*is_wanted)(const char *name)) {
    char *newest = NULL;
    double newest_time = 0;
    DIR *here = opendir(".");
    for (const struct dirent *entry; here && (entry = readdir(here));) {
        const char *name = entry->d_name;
        double time = modified(name);
        if (time <= newest_time || strcmp(name, "..") == 0 || !is_wanted(name)) continue;
        newest = reconcat(newest, name, NULL);
        newest_time = time;
    }
    if (here) closedir(here);
    return newest;
}
