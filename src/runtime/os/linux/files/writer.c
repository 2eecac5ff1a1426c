/* Which process this is, for the readers of a file whose lock does not last. */
#include <sys/stat.h>

#include "format/os/linux/writer.h"
#include "runtime/os/file.h"
#include "runtime/os/linux/proc/proc.h"
#include "runtime/os/linux/syscall.h"

void os_file_describe_writer(const struct os_file *file, struct profile_writer *writer) {
    static uint32_t boot; /* a forked child's is the same */
    if (file->keeps_lock || !file->path[0]) return;
    char buffer[WRITER_STAT_SIZE];
    struct stat namespace = {0};
    if (!boot && proc_read(WRITER_BOOT_FILE, buffer, sizeof buffer) > 0) boot = writer_boot(buffer);
    SYSCALL(newfstatat, AT_FDCWD, WRITER_NAMESPACE_FILE, &namespace, 0);
    *writer = (struct profile_writer){.pid = os_process_id(),
                                      .pid_namespace = (uint32_t) namespace.st_ino,
                                      .boot = boot,
                                      .inode = file->identity,
                                      .page = (uintptr_t)file->shared_page};
    proc_read("/proc/self/stat", buffer, sizeof buffer);
    writer->start = writer_start(buffer);
}
