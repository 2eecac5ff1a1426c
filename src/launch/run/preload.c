#include "launch/run/preload.h"

#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

/* The loader splits LD_PRELOAD at the first two, expands the third, and has no way to quote. */
#define PRELOAD_SPECIALS " :$"

/* Whoever can write to this folder chooses the code that our programs load. */
static bool make_own_folder(const char *path) {
    struct stat status;
    if (mkdir(path, 0700) == 0) chmod(path, 0711); /* a child may become another user */
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           !(status.st_mode & (S_IWGRP | S_IWOTH));
}

static bool links_to(const char *link, const char *target) {
    char text[PATH_MAX];
    ssize_t length = readlink(link, text, sizeof text);
    return length == (ssize_t)strlen(target) && memcmp(text, target, (size_t)length) == 0;
}

static char *make_alias_under(const char *base, const char *target) {
    struct stat status;
    if (!base || *base != '/' || strpbrk(base, PRELOAD_SPECIALS) || stat(base, &status) != 0)
        return NULL;
    if (status.st_mode & (S_IWGRP | S_IWOTH) && !(status.st_mode & S_ISVTX)) return NULL;
    char *alias = text_format("%s/cairn-runtime-%ju", base, (uintmax_t)geteuid());
    if (make_own_folder(alias)) {
        text_append(&alias, "/%08x", xcrc32((const unsigned char *)target, (int)strlen(target), 0));
        if (symlink(target, alias) == 0 || links_to(alias, target)) return alias;
    }
    free(alias);
    return NULL;
}

/* The link is left in place: a daemon may start programs long after we have gone. */
static char *make_alias(const char *folder, struct error *err) {
    const char *bases[] = {getenv("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm"};
    for (size_t i = 0; i < COUNT_OF(bases); i++) {
        char *alias = make_alias_under(bases[i], folder);
        if (alias) return alias;
    }
    error_set(err,
              "%s has a space, colon or $, which LD_PRELOAD cannot hold, and no link to it could "
              "be made in /tmp; set TMPDIR, or install cairn elsewhere",
              folder);
    return NULL;
}

/* Takes the folder, and returns the path or NULL. */
static char *runtime_for(const struct program *program, char *folder, struct error *err) {
    const char *libc = libc_name(program->libc);
    if (program->libc == program_own_libc())
        return reconcat(folder, folder, "/" RUNTIME_NAME, NULL);
    char *path = reconcat(folder, folder, "/", libc, "/" RUNTIME_NAME, NULL);
    if (access(path, R_OK) == 0) return path;
    error_set(err, "%s uses %s, and cairn has no runtime for that at %s; %s", program->binary, libc,
              path,
              program->libc == LIBC_MUSL ? "run `make musl` in cairn's source, and install again"
                                         : "copy one there from a cairn built with glibc");
    free(path);
    return NULL;
}

/* AddressSanitizer otherwise refuses to start unless its own library is the first. */
static void allow_asan(environment *variables) {
    const char *options = getenv("ASAN_OPTIONS");
    char *value =
        concat(options ? options : "", options ? ":" : "", "verify_asan_link_order=0", NULL);
    environment_set(variables, "ASAN_OPTIONS", value);
    free(value);
}

bool preload_runtime(environment *variables, const struct program *program, struct error *err) {
    char *list = runtime_path(err);
    if (list) *strrchr(list, '/') = '\0';
    if (list && strpbrk(list, PRELOAD_SPECIALS)) {
        char *alias = make_alias(list, err);
        free(list);
        list = alias;
    }
    if (!list || !(list = runtime_for(program, list, err))) return false;

    const char *setting = getenv("LD_PRELOAD");
    char *others = xstrdup(setting ? setting : "");
    for (char *rest = others, *other; (other = strsep(&rest, " :"));)
        if (*other && strcmp(text_basename(other), RUNTIME_NAME) != 0)
            text_append(&list, ":%s", other);
    environment_set(variables, "LD_PRELOAD", list);
    free(others);
    free(list);
    if (program->links_asan) allow_asan(variables);
    return true;
}
