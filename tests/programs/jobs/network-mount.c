/* Preloaded, it makes every path with "nfs" in it look like a network file system of its own. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

int statfs(const char *path, struct statfs *status) {
    int result = (int)syscall(SYS_statfs, path, status);
    if (strstr(path, "/nfs")) status->f_type = 0x6969;
    return result;
}

int rename(const char *from, const char *to) {
    if (!strstr(from, "/nfs") == !strstr(to, "/nfs")) return renameat(AT_FDCWD, from, AT_FDCWD, to);
    errno = EXDEV;
    return -1;
}
