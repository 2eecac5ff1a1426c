#include "runtime/os/copy.h"

#include "runtime/os/linux/syscall.h"
#include "runtime/util/text.h"

int os_copy_create(struct os_copy *copy, uint64_t size) {
    if (size > os_file_size_limit()) return EFBIG; /* writing would raise SIGXFSZ */
    copy->descriptor =
        SYSCALL(openat, AT_FDCWD, copy->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (copy->descriptor < 0) return (int)-copy->descriptor;
    SYSCALL(fchmod, copy->descriptor, 0600); /* whatever the program's umask */
    return 0;
}

bool os_copy_write(struct os_copy *copy, uint64_t offset, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        long written = SYSCALL(pwrite64, copy->descriptor, (const char *)bytes + done, size - done,
                               offset + done);
        if (written <= 0) return false;
        done += (size_t)written;
    }
    return true;
}

void os_copy_close(struct os_copy *copy, bool keep) {
    SYSCALL(close, copy->descriptor);
    if (!keep) SYSCALL(unlinkat, AT_FDCWD, copy->path, 0);
}

int os_copy_create_temporary(struct os_copy *copy, const char *path, uint64_t size) {
    struct text temporary = text_in(copy->path, sizeof copy->path);
    text_add(&temporary, path);
    text_add(&temporary, TEMPORARY_SUFFIX);
    return temporary.cut ? ENAMETOOLONG : os_copy_create(copy, size);
}

/* Some file systems report a failed write only at the close. */
bool os_copy_replace(struct os_copy *copy, bool is_whole, const char *path) {
    is_whole = SYSCALL(close, copy->descriptor) == 0 && is_whole &&
               SYSCALL(renameat, AT_FDCWD, copy->path, AT_FDCWD, path) == 0;
    if (!is_whole) SYSCALL(unlinkat, AT_FDCWD, copy->path, 0);
    return is_whole;
}
