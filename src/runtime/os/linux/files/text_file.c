#include "runtime/os/text_file.h"

#include <errno.h>
#include <sys/stat.h>

#include "runtime/os/linux/syscall.h"

static struct os_text read_whole(long fd, size_t size, os_allocator *allocate) {
    char *text = allocate(size + 1);
    if (!text) return (struct os_text){.failure = "there was no memory for it"};
    for (size_t done = 0; done < size;) {
        long got = SYSCALL(pread64, fd, text + done, size - done, done);
        if (got <= 0) return (struct os_text){.failure = "reading it failed"};
        done += (size_t)got;
    }
    return (struct os_text){.text = text};
}

static struct os_text refused(long result) {
    return (struct os_text){.failure = result == -ENOENT   ? "there is no such file"
                                       : result == -EACCES ? "permission was denied"
                                                           : "it could not be opened"};
}

struct os_text os_read_text(const char *path, size_t most, os_allocator *allocate) {
    struct stat status = {0};
    long result = SYSCALL(newfstatat, AT_FDCWD, path, &status, 0);
    if (result < 0) return refused(result);
    if (S_ISCHR(status.st_mode)) return (struct os_text){.text = ""}; /* such as /dev/null */
    if (!S_ISREG(status.st_mode)) return (struct os_text){.failure = "it is not a regular file"};
    if ((uint64_t)status.st_size > most) return (struct os_text){.failure = "it is too large"};
    long fd = open_to_read(path);
    if (fd < 0) return refused(fd);
    struct os_text text = read_whole(fd, (size_t)status.st_size, allocate);
    SYSCALL(close, fd);
    return text;
}
