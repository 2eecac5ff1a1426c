#include "launch/environment.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

/* The loader splits LD_PRELOAD at the first two, expands the third, and has no way to quote. */
#define PRELOAD_SPECIALS " :$"

environment environment_inherit(void) {
    environment variables = {0};
    for (char **entry = environ; entry && *entry; entry++) VEC_PUSH(variables, xstrdup(*entry));
    VEC_PUSH(variables, NULL);
    return variables;
}

void environment_free(environment *variables) {
    VEC_EACH(entry, *variables) free(*entry);
    VEC_FREE(*variables);
}

void environment_set(environment *variables, const char *name, const char *value) {
    bool found = false;
    for (char **entry = variables->items; *entry; entry++) {
        if (!text_starts(*entry, name) || (*entry)[strlen(name)] != '=') continue;
        free(*entry);
        *entry = concat(name, "=", value, NULL);
        found = true;
    }
    if (found) return;
    variables->items[variables->count - 1] = concat(name, "=", value, NULL);
    VEC_PUSH(*variables, NULL);
}

char *environment_runtime_folder(struct error *err) {
    char *self = realpath("/proc/self/exe", NULL);
    if (!self) {
        error_set(err, "cannot find cairn's own file: %s; mount /proc", strerror(errno));
        return NULL;
    }
    for (int level = 0; level < 2 && strchr(self, '/'); level++) *strrchr(self, '/') = '\0';
    char *folder = reconcat(self, self, "/" CAIRN_RUNTIME_DIR, NULL);
    char *runtime = concat(folder, "/" RUNTIME_NAME, NULL);
    if (access(runtime, R_OK) != 0) {
        error_set(err, "cannot read %s: %s; install cairn again, or move its bin and lib together",
                  runtime, strerror(errno));
        free(folder);
        folder = NULL;
    }
    free(runtime);
    return folder;
}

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

bool environment_preload(environment *variables, const struct program *program, struct error *err) {
    char *list = environment_runtime_folder(err);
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
    return true;
}

void environment_allow_asan(environment *variables) {
    const char *options = getenv("ASAN_OPTIONS");
    char *value =
        concat(options ? options : "", options ? ":" : "", "verify_asan_link_order=0", NULL);
    environment_set(variables, "ASAN_OPTIONS", value);
    free(value);
}
