#include "model/attribution/own_prefix.h"

#include <ctype.h>
#include <unistd.h>

#include "base/idmap.h"
#include "base/text.h"
#include "model/attribution/known_paths.h"

/* Windows does not tell the cases apart, and its normalized paths are in lower case. */
static bool starts(const char *at, const char *start, const char *path) {
    return path[0] && path[1] == ':' ? strncasecmp(at, start, strlen(start)) == 0
                                     : text_starts(at, start);
}

/* A binary's name may go on with its ending and version, as in libz.so.1. */
static bool ends_name(const char *rest, bool is_binary) {
    if (!*rest || *rest == '/') return true;
    return is_binary && !strchr(rest, '/') &&
           (*rest == '.' || (*rest == '-' && isdigit((unsigned char)rest[1])));
}

static const char *match_path(const struct own_prefix *prefix, const char *path, bool is_binary) {
    VEC_EACH(start, prefix->paths) {
        if (!starts(path, *start, path)) continue;
        const char *rest = path + strlen(*start);
        if (prefix->reading == OWN_LETTERS || ends_name(rest, is_binary)) return rest;
    }
    return NULL;
}

static const char *match_library(const struct own_prefix *prefix, const char *name,
                                 const char *path) {
    const char *file = strrchr(path, '/');
    if (!file++) return NULL;
    if (!starts(file, name, path) && text_starts(file, "lib")) file += strlen("lib");
    if (!starts(file, name, path)) return NULL;
    const char *rest = file + strlen(name);
    return prefix->reading == OWN_LETTERS || ends_name(rest, true) ? rest : NULL;
}

static const char *match_anywhere(const char *names, const char *path) {
    for (const char *at = path; (at = strchr(at, '/')); at++) {
        if (!starts(at + 1, names, path)) continue;
        const char *rest = at + 1 + strlen(names);
        if (ends_name(rest, false) || (*rest == '-' && isdigit((unsigned char)rest[1])))
            return rest;
    }
    return NULL;
}

bool own_prefix_covers(const struct own_prefix *prefix, const char *path, bool is_binary,
                       size_t *length) {
    if (prefix->reading == OWN_NOTHING) return false;
    const char *typed = prefix->paths.items[0];
    const char *names = text_starts(typed, "./") ? typed + 2 : NULL;
    const char *rest = match_path(prefix, path, is_binary);
    if (!rest && names && is_binary) rest = match_library(prefix, names, path);
    if (!rest && names && prefix->reading == OWN_ANYWHERE) rest = match_anywhere(names, path);
    if (rest) *length = (size_t)(rest - path) + strcspn(rest, "/");
    return rest != NULL;
}

static bool covers(const struct own_prefix *prefix, const char *path, bool is_binary) {
    char *normal = known_path_normalize(path);
    size_t length;
    bool found = own_prefix_covers(prefix, normal, is_binary, &length);
    free(normal);
    return found;
}

static bool names_something(const struct own_prefix *prefix, const struct profile *profile) {
    bool found = false;
    VEC_EACH(module, profile->modules)
        found = found || (module->path && covers(prefix, module->path, true));
    struct idmap seen = {0};
    for (uint32_t i = 1; !found && i < profile->frames.count; i++) {
        const char *file = profile->frames.items[i].file;
        found = file && idmap_add(&seen, (uintptr_t)file, i) == i && covers(prefix, file, false);
    }
    idmap_free(&seen);
    return found;
}

/* Frees `path`, which may be NULL. */
static void add_path(struct own_prefix *prefix, char *path) {
    if (path) VEC_PUSH(prefix->paths, known_path_normalize(path));
    free(path);
}

struct own_prefix own_prefix_read(const struct profile *profile, const char *text) {
    struct own_prefix prefix = {.reading = *text ? OWN_PATH : OWN_NOTHING};
    char *typed = known_path_normalize(text);
    VEC_PUSH(prefix.paths, typed);
    if (*typed == '.') {
        /* Compilers record the shell's name for the directory, which may go through links. */
        char *current = getcwd(NULL, 0);
        const char *shells = getenv("PWD");
        char *resolved = shells ? realpath(shells, NULL) : NULL;
        if (current) add_path(&prefix, text_format("%s/%s", current, text));
        if (current && text_equal(resolved, current))
            add_path(&prefix, text_format("%s/%s", shells, text));
        free(resolved);
        free(current);
    }
    /* A shell leaves the ~ of --own=~/src as it is. */
    const char *home = getenv("HOME");
    if (home && text_starts(text, "~/")) add_path(&prefix, text_format("%s%s", home, text + 1));
    add_path(&prefix, realpath(text, NULL));
    while (prefix.reading != OWN_NOTHING && !names_something(&prefix, profile)) prefix.reading++;
    return prefix;
}

void own_prefix_free(struct own_prefix *prefix) {
    VEC_EACH(path, prefix->paths) free(*path);
    VEC_FREE(prefix->paths);
}
