/* A mapped file has its disk space from the start, so every file is recorded in place. */
#include "runtime/os/staging.h"

int os_staging_create(struct os_file *file, const char *local) {
    (void)local;
    return os_file_create(file);
}

int os_staging_join(struct os_file *file, const char *home) {
    (void)home;
    return os_file_create(file);
}

bool os_staging_was_left(const char *directory) {
    (void)directory;
    return false;
}
