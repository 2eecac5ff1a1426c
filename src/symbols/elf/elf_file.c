#include "symbols/elf/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"

static uintptr_t page_size;

/* `cp` truncates its target, and we may have that mapped. Zeros let the lookup end, after which
 * elf_file_is_unchanged rejects it. */
static void replace_lost_page(int number, siginfo_t *info, void *context) {
    (void)context;
    void *page = (void *)((uintptr_t)info->si_addr & -page_size);
    if (info->si_code == BUS_ADRERR && mmap(page, page_size, PROT_READ | PROT_WRITE,
                                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == page)
        return;
    signal(number, SIG_DFL);
    raise(number);
}

static void prepare_library(void) {
    elf_version(EV_CURRENT);
    page_size = (uintptr_t)sysconf(_SC_PAGESIZE);
    struct sigaction action = {.sa_sigaction = replace_lost_page, .sa_flags = SA_SIGINFO};
    sigaction(SIGBUS, &action, NULL);
}

static struct elf_file *adopt(int fd, const char *path) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (fd < 0) return NULL;
    pthread_once(&once, prepare_library);
    struct elf_file *file = xcalloc(1, sizeof *file);
    file->fd = fd;
    file->path = xstrdup(path);
    if (fstat(fd, &file->status) == 0 && S_ISREG(file->status.st_mode))
        file->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    if (elf_kind(file->elf) == ELF_K_ELF) return file;
    elf_file_close(file);
    return NULL;
}

struct elf_file *elf_file_open(const char *path) {
    /* A profile may name any path, and merely opening a device can have effects. */
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return NULL;
    return adopt(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY), path);
}

struct elf_file *elf_file_from(int fd, const char *path) {
    return adopt(fcntl(fd, F_DUPFD_CLOEXEC, 0), path);
}

struct elf_file *elf_file_from_bytes(const void *bytes, size_t size, const char *path) {
    int fd = memfd_create("cairn", MFD_CLOEXEC);
    if (fd < 0 || write(fd, bytes, size) == (ssize_t)size) return adopt(fd, path);
    close(fd);
    return NULL;
}

void elf_file_close(struct elf_file *file) {
    if (!file) return;
    elf_end(file->elf);
    close(file->fd);
    free(file->path);
    free(file);
}

uint64_t elf_file_modified_ns(const struct elf_file *file) {
    return file ? clock_ns(file->status.st_mtim) : 0;
}

bool elf_file_is_unchanged(const struct elf_file *file) {
    struct stat now;
    return fstat(file->fd, &now) == 0 && now.st_size == file->status.st_size &&
           clock_ns(now.st_mtim) == clock_ns(file->status.st_mtim);
}

bool elf_file_has_build_id(const struct elf_file *file, const void *id, size_t size) {
    const void *own;
    ssize_t own_size = dwelf_elf_gnu_build_id(file->elf, &own);
    /* A profile keeps only the start of a very long id. */
    bool cut = size == sizeof((struct module_record){0}).build_id && own_size > (ssize_t)size;
    return size && (own_size == (ssize_t)size || cut) && memcmp(own, id, size) == 0;
}

bool elf_file_is_module(const struct elf_file *file, const struct module_record *module) {
    if (module->build_id_size)
        return elf_file_has_build_id(file, module->build_id, module->build_id_size);
    return (uint64_t)file->status.st_size == module->file_size &&
           clock_ns(file->status.st_mtim) == module->file_mtime_ns;
}

Elf_Scn *elf_file_next_section(const struct elf_file *file, Elf_Scn *section, GElf_Shdr *header,
                               const char **name) {
    size_t names;
    if (!file || elf_getshdrstrndx(file->elf, &names) != 0) return NULL;
    while ((section = elf_nextscn(file->elf, section)))
        if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS && header->sh_size &&
            (*name = elf_strptr(file->elf, names, header->sh_name)))
            break;
    return section;
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header) {
    const char *found;
    Elf_Scn *section = NULL;
    while ((section = elf_file_next_section(file, section, header, &found)))
        if (strcmp(found, name) == 0) break;
    return section;
}

struct cursor elf_file_contents(const struct elf_file *file, const char *section) {
    GElf_Shdr header;
    Elf_Scn *found = elf_file_section(file, section, &header);
    if (found && header.sh_flags & SHF_COMPRESSED) elf_compress(found, 0, 0);
    const Elf_Data *data = elf_getdata(found, NULL);
    return data && data->d_buf ? cursor_of(data->d_buf, data->d_size) : (struct cursor){0};
}
