#include "store/link.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "format/staging.h"

char *link_target(const char *path) {
    char text[sizeof LINK_MAGIC + PATH_MAX] = "";
    if (readlink(path, text, sizeof text - 1) > 0) return xstrdup(text);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0) return NULL;
    bool is_link = pread(fd, text, sizeof text - 1, 0) > 0 && text_starts(text, LINK_MAGIC);
    close(fd);
    return is_link ? xstrdup(text + strlen(LINK_MAGIC)) : NULL;
}

static char *directory_of(const char *path) {
    const char *slash = strrchr(path, '/');
    return xstrndup(path, slash ? (size_t)(slash - path) : 0);
}

char *link_staged_file(const char *path) {
    char *target = link_target(path);
    if (!target) return NULL;
    char *directory = directory_of(target);
    bool is_staged = text_starts(text_basename(directory), STAGING_PREFIX) &&
                     strcmp(text_basename(target), text_basename(path)) == 0;
    free(directory);
    if (is_staged) return target;
    free(target);
    return NULL;
}

void link_discard_staged(const char *staged) {
    char *directory = directory_of(staged);
    unlink(staged);
    rmdir(directory);
    free(directory);
}
