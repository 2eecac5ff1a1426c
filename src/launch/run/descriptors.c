#include "launch/run/descriptors.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/os/linux/proc.h"

void descriptors_reserve_standard(void) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR | O_CLOEXEC) < 0) return;
}

void descriptors_release_inherited(void) {
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    descriptors_reserve_standard();
    proc_ids open_files = proc_list("/proc/self/fd");
    VEC_EACH(fd, open_files)
        if (*fd > STDERR_FILENO && fcntl(*fd, F_GETFD) == 0) close(*fd);
    VEC_FREE(open_files);
}
