#include "runtime/os/linux/proc/kept_files.h"

#include <sys/resource.h>
#include <sys/stat.h>

#include "runtime/os/linux/seccomp/seccomp.h"
#include "runtime/os/linux/syscall.h"
#include "runtime/os/os.h"
#include "runtime/util/text.h"

/* They go just below this or the limit, where they change no number that the program gets soon. */
enum { USUAL_LIMIT = 1024, LEAST_LIMIT = 64 };
#define FOLDER "/proc/self/"

static struct kept {
    const char *path;
    uint32_t process; /* 0 if it is not open */
    long fd;
    uint64_t device, inode;
} files[] = {{.path = FOLDER "maps"}, {.path = FOLDER "status"}};

/* The program may have closed it, and have another file under its number. */
static bool is_open(const struct kept *file) {
    struct stat status = {0};
    return LOAD_ACQUIRE(file->process) && file->process == os_process_id() &&
           SYSCALL(fstat, file->fd, &status) == 0 && status.st_dev == file->device &&
           status.st_ino == file->inode;
}

static void keep(struct kept *file, uint64_t lowest) {
    long fd = open_to_read(file->path);
    if (fd < 0) return;
    struct stat status = {0};
    file->fd = SYSCALL(fstat, fd, &status) ? -1 : SYSCALL(fcntl, fd, F_DUPFD_CLOEXEC, lowest);
    SYSCALL(close, fd);
    file->device = status.st_dev;
    file->inode = status.st_ino;
    STORE_RELEASE(file->process, file->fd < 0 ? 0 : os_process_id());
}

void kept_files_open(void) {
    struct rlimit limit = {0};
    SYSCALL(prlimit64, 0, RLIMIT_NOFILE, 0, &limit);
    if (limit.rlim_cur < LEAST_LIMIT) return;
    confinement_remember_others();
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (!is_open(&files[i]))
            keep(&files[i], smaller(limit.rlim_cur, USUAL_LIMIT) - COUNT_OF(files));
}

void kept_files_close_if_needless(void) {
    for (struct kept *file = files; file < files + COUNT_OF(files); file++) {
        long fd = is_open(file) ? open_to_read(file->path) : -1;
        if (fd < 0) continue;
        SYSCALL(close, fd);
        STORE_RELEASE(file->process, 0);
        SYSCALL(close, file->fd);
    }
}

long kept_file(const char *path) {
    const char *name = text_after(path, FOLDER);
    if (!name) name = text_after(path, "/proc/thread-self/");
    for (size_t i = 0; name && i < COUNT_OF(files); i++)
        if (strcmp(name, files[i].path + strlen(FOLDER)) == 0 && is_open(&files[i]))
            return files[i].fd;
    return -1;
}
