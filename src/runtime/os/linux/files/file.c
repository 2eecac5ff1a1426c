/* The file starts as one large hole, and is mapped a window at a time so that it takes little of a
 * limited address space. mremap opens each window from the last, with no descriptor or path, so
 * the file keeps growing after chroot, setuid or the loss of its directory. */
#include "runtime/os/file.h"

#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "format/os/linux/file_systems.h"
#include "runtime/os/copy.h"
#include "runtime/os/linux/syscall.h"

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

#define HOLE ((uint64_t)1 << 30)
enum { FIRST_WINDOW = 256 << 10, SMALLEST_RESERVATION = 16 << 10, HOLE_AFTER_TRIM = 256 << 10 };

/* If we may not ask, the last answer stands. */
uint64_t os_file_size_limit(void) {
    static struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    SYSCALL(prlimit64, 0, RLIMIT_FSIZE, 0, &limit);
    return limit.rlim_cur;
}

static uint64_t within_size_limit(uint64_t wanted) {
    return smaller(wanted, os_file_size_limit()) & ~(os_page_size() - 1);
}

static long map_shared(long fd, uint64_t offset, size_t size) {
    return SYSCALL(mmap, 0, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset);
}

static long map_by_path(const struct os_file *file, uint64_t offset, size_t size) {
    long fd = SYSCALL(openat, AT_FDCWD, file->path, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
    if (fd < 0) return fd;
    struct stat status = {0};
    bool same = SYSCALL(fstat, fd, &status) == 0 && status.st_ino == file->identity;
    long start = same ? map_shared(fd, offset, size) : -ENOENT;
    SYSCALL(close, fd);
    return start;
}

/* The lock belongs to the open file, which a mapping keeps alive: this one needs its own. */
static char *map_unlocked_page(const struct os_file *file) {
    long page = map_by_path(file, 0, os_page_size());
    return syscall_failed(page) ? NULL : (char *)page;
}

static enum file_system file_system_at(long fd) {
    struct statfs status = {0};
    return SYSCALL(fstatfs, fd, &status) == 0 ? file_system_of(&status) : FILE_SYSTEM_OTHER;
}

/* What a file system answers that cannot size or map the file, as FUSE does with direct_io. */
static bool is_refusal(long result) {
    return result == -ENODEV || result == -EINVAL || result == -EOPNOTSUPP || result == -ENOSYS;
}

/* Only an empty file can be marked. The numbers are those of linux/fs.h, which musl lacks. */
static bool turn_off_copy_on_write(long fd) {
    enum { NO_COPY_ON_WRITE = 0x800000 };
    long flags = 0;
    if (SYSCALL(ioctl, fd, _IOR('f', 1, long), &flags) != 0) return false;
    flags |= NO_COPY_ON_WRITE;
    return SYSCALL(ioctl, fd, _IOW('f', 2, long), &flags) == 0;
}

static int map_first_window(struct os_file *file, long fd) {
    enum file_system kind = file_system_at(fd);
    /* On overlayfs, for one, the open file that a mapping keeps alive is not the locked one. */
    file->keeps_lock = SYSCALL(flock, fd, LOCK_EX | LOCK_NB) == 0 && kind == FILE_SYSTEM_PLAIN;
    file->is_copy_on_write = kind == FILE_SYSTEM_COPY_ON_WRITE;
    file->is_overwritten = file->is_copy_on_write && turn_off_copy_on_write(fd);
    struct stat status = {0};
    SYSCALL(fstat, fd, &status);
    if ((status.st_mode & 0600) != 0600) SYSCALL(fchmod, fd, 0600); /* the program's umask */
    file->identity = status.st_ino;
    file->size = within_size_limit(HOLE);
    if (file->size == 0) return EFBIG;
    long result = SYSCALL(ftruncate, fd, file->size);
    if (result == 0) result = map_shared(fd, 0, FIRST_WINDOW);
    if (syscall_failed(result)) {
        SYSCALL(ftruncate, fd, 0);
        file->refuses_mapping = is_refusal(result);
        return (int)-result;
    }
    SYSCALL(madvise, result, FIRST_WINDOW, MADV_DONTFORK);
    /* Reading ahead would cost a short process more than all its pages. */
    SYSCALL(madvise, result, FIRST_WINDOW, MADV_RANDOM);
    file->windows[0] = (struct os_file_window){.start = (char *)result, .size = FIRST_WINDOW};
    file->window_count = 1;
    return 0;
}

static long create_exclusively(const char *path) {
    return SYSCALL(openat, AT_FDCWD, path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

static void start_afresh(struct os_file *file) {
    for (size_t i = 0; i < file->window_count; i++)
        if (file->windows[i].is_covered) os_unmap(file->windows[i].start, file->windows[i].size);
    file->window_count = file->reserved = file->used = 0;
    file->shared_page = NULL;
    file->refuses_mapping = false;
}

int os_file_create(struct os_file *file) {
    start_afresh(file);
    long fd = create_exclusively(file->path);
    char *slash = strrchr(file->path, '/');
    if (fd == -ENOENT && slash) {
        *slash = '\0';
        SYSCALL(mkdirat, AT_FDCWD, file->path, 0700);
        *slash = '/';
        fd = create_exclusively(file->path);
    }
    if (fd < 0) return (int)-fd;
    int failure = map_first_window(file, fd);
    SYSCALL(close, fd);
    if (!failure) file->shared_page = map_unlocked_page(file);
    return failure;
}

int os_file_create_unnamed(struct os_file *file) {
    start_afresh(file);
    file->path[0] = '\0';
    long fd = SYSCALL(memfd_create, "cairn", MFD_CLOEXEC);
    if (fd < 0) return (int)-fd;
    int failure = map_first_window(file, fd);
    SYSCALL(close, fd);
    return failure;
}

bool os_file_name_was_taken(int failure) { return failure == EEXIST; }
bool os_file_lacks_memory(int failure) { return failure == ENOMEM || failure == EAGAIN; }

static int resize(struct os_file *file, uint64_t size) {
    struct stat status = {0};
    long result = SYSCALL(newfstatat, AT_FDCWD, file->path, &status, AT_SYMLINK_NOFOLLOW);
    if (result == 0 && status.st_ino != file->identity) result = -ENOENT;
    if (result == 0) result = SYSCALL(truncate, file->path, size);
    if (result == 0) file->size = size;
    return (int)-result;
}

/* A window always reaches past the used bytes, so that the next can start inside it. */
static int open_window(struct os_file *file, uint64_t end) {
    const struct os_file_window *last = &file->windows[file->window_count - 1];
    if (end < last->offset + last->size) return 0;
    if (file->window_count == OS_FILE_WINDOWS) return EFBIG;
    uint64_t offset = file->used & ~(os_page_size() - 1);
    uint64_t size = round_up(end - offset + larger(FIRST_WINDOW, offset / 4), os_page_size());
    if (!os_can_spare(size)) return ENOMEM;
    long start = SYSCALL(mremap, last->start + (offset - last->offset), 0, size, MREMAP_MAYMOVE);
    if (syscall_failed(start)) { /* emulators and Valgrind cannot copy a mapping */
        int failure = (int)-start;
        if (syscall_failed(start = map_by_path(file, offset, size))) return failure;
        SYSCALL(madvise, start, size, MADV_DONTFORK);
    }
    /* This file goes on growing, and pages that are read ahead in bulk cost a third as much. */
    SYSCALL(madvise, start, size, MADV_NORMAL);
    file->windows[file->window_count++] =
        (struct os_file_window){(char *)start, offset, size, false};
    return 0;
}

/* A store to a page with no disk block would raise SIGBUS; these calls fail instead. */
static int reserve_pages(char *start, size_t size) {
    long result = SYSCALL(madvise, start, size, MADV_POPULATE_WRITE);
    if (result != -EINVAL && result != -EPERM) return result ? ENOSPC : 0;
    /* Before Linux 5.14: have the kernel make the first store to each page. */
    for (char *page = start; page < start + size; page += os_page_size()) {
        result = SYSCALL(getcpu, page, 0, 0);
        if (result) return result == -EFAULT ? ENOSPC : EPERM;
        memset(page, 0, sizeof(unsigned));
    }
    return 0;
}

static int reserve(struct os_file *file, uint64_t end) {
    if (end <= file->reserved) return 0;
    const struct os_file_window *window = &file->windows[file->window_count - 1];
    char *start = window->start + (file->reserved - window->offset);
    uint64_t needed = round_up(end, os_page_size());
    uint64_t wanted = round_up(larger(end, file->reserved + SMALLEST_RESERVATION), os_page_size());
    wanted = smaller(wanted, smaller(file->size, window->offset + window->size));
    int failure = reserve_pages(start, wanted - file->reserved);
    if (failure) failure = reserve_pages(start, (wanted = needed) - file->reserved);
    if (!failure) file->reserved = wanted;
    return failure;
}

int os_file_reserve(struct os_file *file, size_t size) {
    uint64_t end = file->used + size;
    int failure = 0;
    if (end > file->size) {
        uint64_t allowed = within_size_limit(end + smaller(HOLE, 4 * end + HOLE_AFTER_TRIM));
        failure = allowed < end ? EFBIG : resize(file, allowed);
    }
    if (!failure) failure = open_window(file, end);
    return failure ? failure : reserve(file, end);
}

int os_file_append(struct os_file *file, size_t size, void **out) {
    int failure = os_file_reserve(file, size);
    if (failure) return failure;
    const struct os_file_window *window = &file->windows[file->window_count - 1];
    *out = window->start + (file->used - window->offset);
    file->used += size;
    return 0;
}

void os_file_trim(struct os_file *file) {
    uint64_t size = file->reserved + HOLE_AFTER_TRIM;
    if (size < file->size) resize(file, size);
}

void os_file_abandon(struct os_file *file) {
    if (file->window_count) SYSCALL(munmap, file->windows[0].start, file->windows[0].size);
    if (file->shared_page) SYSCALL(munmap, file->shared_page, os_page_size());
    file->window_count = 0;
    file->shared_page = NULL;
}

/* The child of a child that never started may find the program's own memory there. */
void os_file_cover(struct os_file *file) {
    for (struct os_file_window *window = file->windows; window < file->windows + file->window_count;
         window++) {
        long start =
            SYSCALL(mmap, window->start, window->size, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE | MAP_NORESERVE, -1, 0);
        if ((char *)start == window->start)
            window->is_covered = true;
        else if (!syscall_failed(start))
            os_unmap((void *)start, window->size); /* before Linux 4.17 it is only a hint */
    }
}
