#include "launch/run/job_files.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "format/hash.h"

/* The absolute path with no links or dots. Its last parts need not exist yet. Free it. */
static char *resolve(const char *file) {
    struct stat status;
    /* /dev/stdout stands for the job's output, although each rank has a pipe of its own. */
    if (strcmp(file, "-") == 0 || (stat(file, &status) == 0 && !S_ISREG(status.st_mode)))
        return xstrdup(file);
    char *path = *file == '/' ? NULL : getcwd(NULL, 0);
    if (!path) path = xstrdup("/");
    for (const char *part = file; *(part += strspn(part, "/"));) {
        int length = (int)strcspn(part, "/");
        char *last = strrchr(path, '/');
        if (length == 2 && text_starts(part, ".."))
            last[last == path] = '\0';
        else if (length != 1 || *part != '.')
            text_append(&path, "%s%.*s", last[1] ? "/" : "", length, part);
        part += length;
        char *real = realpath(path, NULL);
        if (!real) continue;
        free(path);
        path = real;
    }
    return path;
}

/* A path is too long for the name of a mark. Free it. */
static char *key_of(const char *file) {
    char *path = file ? resolve(file) : xstrdup("");
    char *key = text_format("%016" PRIx64, bytes_hash(HASH_START, path, strlen(path)));
    free(path);
    return key;
}

static bool agree_on(const struct rank *rank, size_t file, const char *name, const char *text) {
    char mark[64];
    snprintf(mark, sizeof mark, "file-%zu-%s", file, name);
    return rank_agree(rank, mark, text);
}

static bool has_mark(const struct rank *rank, size_t file, const char *name) {
    char *link = text_format("%s/file-%zu-%s", rank->folder, file, name);
    struct stat status;
    bool exists = lstat(link, &status) == 0;
    free(link);
    return exists;
}

void job_files_announce(const struct launch_check *check, const struct rank *rank) {
    char *number = text_format("%d", rank->place.rank);
    for (size_t i = 0; i < COUNT_OF(check->files); i++) {
        char *key = key_of(check->files[i]);
        if (!agree_on(rank, i, "first", key)) agree_on(rank, i, "differs", "yes");
        char *again = concat(key, "-again", NULL);
        if (!agree_on(rank, i, key, number)) agree_on(rank, i, again, "yes");
        free(again);
        free(key);
    }
    free(number);
}

struct job_files job_files_find(const struct launch_check *check, const struct rank *rank) {
    struct job_files files = {0};
    for (size_t i = 0; i < COUNT_OF(check->files); i++) {
        if (!check->files[i]) continue;
        char *key = key_of(check->files[i]);
        char *again = concat(key, "-again", NULL);
        if (!has_mark(rank, i, "differs"))
            files.shared |= 1U << i;
        else if (!has_mark(rank, i, again))
            files.own |= 1U << i;
        free(again);
        free(key);
    }
    return files;
}
