#include "symbols/binary_fd.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "symbols/elf/elf_file.h"

struct held_file {
    struct elf_file *file;
};

static struct held_file *hold(struct elf_file *file) {
    const struct held_file held = {file};
    return file ? xmemdup(&held, sizeof held, sizeof held) : NULL;
}

static struct held_file *hold_if_right(const struct module_record *module, struct elf_file *file) {
    if (file && elf_file_is_module(file, module)) return hold(file);
    elf_file_close(file);
    return NULL;
}

struct held_file *held_open(const char *path) {
    return hold(elf_file_open(path));
}

/* Among the unlinked files that a running process has open, or, for the privileged, has mapped. */
static struct held_file *find_in_process(const char *path, const struct module_record *module,
                                         uint32_t pid, const char *list) {
    char *folder = text_format("/proc/%u/%s", pid, list);
    DIR *links = opendir(folder);
    struct held_file *held = NULL;
    for (const struct dirent *entry; !held && links && (entry = readdir(links));) {
        char target[PATH_MAX] = "";
        char *link = concat(folder, "/", entry->d_name, NULL);
        if (readlink(link, target, sizeof target - 1) > 0 && text_starts(target, path) &&
            strcmp(target + strlen(path), " (deleted)") == 0)
            held = hold_if_right(module, elf_file_open(link));
        free(link);
    }
    if (links) closedir(links);
    free(folder);
    return held;
}

/* A program that is gone from its path may still be ours, or be reached through its process. */
struct held_file *held_find(const char *path, const struct module_record *module,
                            const struct held_file *program, struct image *image) {
    if (text_is_windows_path(path)) return NULL;
    struct held_file *held = hold_if_right(module, elf_file_open(path));
    if (!held && module_is_unlinked(module) && module->build_id_size && image_is_running(image)) {
        held = find_in_process(path, module, image_process(image)->pid, "fd");
        if (!held) held = find_in_process(path, module, image_process(image)->pid, "map_files");
    }
    if (held || !(module->flags & MODULE_EXECUTABLE)) return held;
    if (program) held = hold_if_right(module, elf_file_from(program->file->fd, path));
    if (held || !image_is_running(image)) return held;
    char *link = text_format("/proc/%u/exe", image_process(image)->pid);
    held = hold_if_right(module, elf_file_open(link));
    free(link);
    return held;
}

int held_duplicate(const struct held_file *held) {
    return held ? fcntl(held->file->fd, F_DUPFD_CLOEXEC, 0) : -1;
}

int held_from_bytes(const char *bytes, size_t size) {
    struct held_file held = {elf_file_from_bytes(bytes, size, "")};
    int fd = held.file ? held_duplicate(&held) : -1;
    elf_file_close(held.file);
    return fd;
}

void held_close(struct held_file *held) {
    if (held) elf_file_close(held->file);
    free(held);
}
