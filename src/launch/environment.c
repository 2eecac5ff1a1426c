#include "launch/environment.h"

#include <errno.h>
#include <unistd.h>

#include "base/text.h"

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

char *runtime_path(struct error *err) {
    char *path = realpath("/proc/self/exe", NULL);
    if (!path) {
        error_set(err, "cannot find cairn's own file: %s; mount /proc", strerror(errno));
        return NULL;
    }
    for (int up = 0; up < 2 && strchr(path, '/'); up++) *strrchr(path, '/') = '\0';
    text_append(&path, "/%s/" RUNTIME_NAME, CAIRN_RUNTIME_DIR);
    if (access(path, R_OK) == 0) return path;
    error_set(err, "cannot read %s: %s; install cairn again, or move its bin and lib together",
              path, strerror(errno));
    free(path);
    return NULL;
}
