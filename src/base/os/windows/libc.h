/* libc.h: the parts of POSIX and glibc that the tool's shared source uses and Windows' C runtime
 * lacks, or has with another meaning. The build puts it at the top of every file. Paths are UTF-8,
 * files are binary, and no descriptor is inherited. */
#pragma once
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#undef stat
#undef fstat
#define stat windows_stat
#define fstat windows_fstat
#define open windows_open
#define mkdir windows_mkdir
#define rename windows_rename
#define remove windows_remove
#define fopen windows_fopen
#define fclose windows_fclose
#define gethostname windows_gethostname
#define qsort windows_qsort
#define mkstemp(path) mkostemp(path, 0)
#define putc_unlocked putc

#define O_CLOEXEC 0
#define O_NONBLOCK 0
#define O_NOCTTY 0
#define O_PATH 0x40000000
#define AT_FDCWD 0
#define AT_EACCESS 0
#define POSIX_FADV_NORMAL 0
#define POSIX_FADV_RANDOM 0
#define EDQUOT 1000 /* never set: a full quota is ENOSPC */
#define HOST_NAME_MAX 255

struct stat {
    uint64_t st_dev, st_ino;
    unsigned st_mode, st_nlink;
    int64_t st_size, st_blocks;
    struct timespec st_mtim;
    time_t st_mtime;
};

/* files.c */
int stat(const char *path, struct stat *status);
int fstat(int fd, struct stat *status);
/* Only for reading, or O_PATH. */
int open(const char *path, int flags);
int mkostemp(char *path, int flags);
char *mkdtemp(char *path);
int mkdir(const char *path, int mode);
int rename(const char *from, const char *to);
int remove(const char *path);
ssize_t pread(int fd, void *out, size_t size, off_t offset);
ssize_t pwrite(int fd, const void *bytes, size_t size, off_t offset);
/* With forward slashes. `out` must be NULL. */
char *realpath(const char *path, const char *out);

/* Access lists decide who may do what, and a link is made only by the launcher on Linux. */
static inline int fchmod(int fd, int mode) { return (void)fd, (void)mode, 0; }
static inline int faccessat(int folder, const char *path, int mode, int flags) {
    return (void)folder, (void)flags, access(path, mode & ~X_OK);
}
static inline ssize_t readlink(const char *path, const char *out, size_t size) {
    return (void)path, (void)out, (void)size, errno = EINVAL, -1;
}
static inline int posix_fadvise(int fd, off_t offset, off_t size, int advice) {
    return (void)fd, (void)offset, (void)size, (void)advice, 0;
}

/* streams.c */
FILE *fopen(const char *path, const char *mode);
int fclose(FILE *stream);
/* The text and its size are set by fclose alone. */
FILE *open_memstream(char **text, size_t *size);

/* strings.c */
char *stpcpy(char *to, const char *from);
char *strsep(char **rest, const char *separators);
char *strcasestr(const char *text, const char *word);
void *memrchr(const void *bytes, int wanted, size_t size);
int strverscmp(const char *left, const char *right);
/* Stable, as glibc's are, so that ties are shown in the same order. */
void qsort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));
void qsort_r(void *items, size_t count, size_t size,
             int (*compare)(const void *, const void *, void *), void *context);

/* system.c */
int setenv(const char *name, const char *value, int overwrite);
int gethostname(char *name, size_t size);
