#include "symbols/binary_fd.h"

#include <fcntl.h>

#include "base/os/linux/proc.h"
#include "base/text.h"
#include "symbols/elf/elf_file.h"

int binary_fd_duplicate(int fd) { return fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, 0); }

/* Closes `file`, which may be NULL. With a `module`, the file must be that one's. */
static int keep(struct elf_file *file, const struct module_record *module) {
    bool is_right = file && (!module || elf_file_is_module(file, module));
    int fd = is_right ? binary_fd_duplicate(file->fd) : -1;
    elf_file_close(file);
    return fd;
}

int binary_fd_open(const char *path) { return keep(elf_file_open(path), NULL); }

int binary_fd_from_bytes(const char *bytes, size_t size) {
    return keep(elf_file_from_bytes(bytes, size, ""), NULL);
}

/* Among the unlinked files that a running process has open, or, for the privileged, has mapped. */
static int find_in_process(const char *path, const struct module_record *module, pid_t pid,
                           const char *folder) {
    int fd = -1;
    struct proc_links links;
    for (proc_links_open(&links, pid, folder); fd < 0 && proc_links_next(&links);)
        if (text_starts(links.target, path) &&
            strcmp(links.target + strlen(path), " (deleted)") == 0)
            fd = keep(elf_file_open(proc_path(pid, "%s/%s", folder, links.name).text), module);
    proc_links_close(&links);
    return fd;
}

/* A program that is gone from its path may still be ours, or be reached through its process. */
int binary_fd_find(const char *path, const struct module_record *module, int program_fd,
                   struct image *image) {
    if (text_is_windows_path(path)) return -1;
    int fd = keep(elf_file_open(path), module);
    pid_t pid = (pid_t)image_process(image)->pid;
    if (fd < 0 && module_is_unlinked(module) && module->build_id_size && image_is_running(image)) {
        fd = find_in_process(path, module, pid, "fd");
        if (fd < 0) fd = find_in_process(path, module, pid, "map_files");
    }
    if (fd >= 0 || !(module->flags & MODULE_EXECUTABLE)) return fd;
    if (program_fd >= 0) fd = keep(elf_file_from(program_fd, path), module);
    if (fd >= 0 || !image_is_running(image)) return fd;
    return keep(elf_file_open(proc_path(pid, "exe").text), module);
}
