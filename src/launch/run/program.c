#include "launch/run/program.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "symbols/elf/elf_file.h"

/* The kernel's limits on a #! line, and on scripts that interpret scripts. */
enum { FIRST_LINE_SIZE = 256, MAX_INTERPRETERS = 5 };

/* 0 if it can be executed, or else an errno. */
static int executable_error(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0) return errno;
    if (S_ISDIR(status.st_mode)) return EISDIR;
    if (!S_ISREG(status.st_mode)) return EACCES;
    return faccessat(AT_FDCWD, path, X_OK, AT_EACCESS) == 0 ? 0 : errno;
}

/* The first match that can be executed, or else the first that exists, or else NULL. */
static char *search_path(const char *command) {
    const char *setting = getenv("PATH");
    char *folders = xstrdup(setting ? setting : "/bin:/usr/bin");
    char *found = NULL;
    int error = ENOENT;
    for (char *rest = folders, *folder; error && (folder = strsep(&rest, ":"));) {
        char *path = concat(*folder ? folder : ".", "/", command, NULL);
        error = executable_error(path);
        if (!error || (!found && error == EACCES && access(path, F_OK) == 0)) {
            free(found);
            found = path;
        } else {
            free(path);
        }
    }
    free(folders);
    return found;
}

static bool changes_privileges(const char *path) {
    struct stat status;
    struct statvfs mount;
    if (stat(path, &status) != 0) return false;
    bool changes =
        (status.st_mode & S_ISUID && status.st_uid != getuid()) ||
        (status.st_mode & S_ISGID && status.st_mode & S_IXGRP && status.st_gid != getgid()) ||
        (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0);
    return changes && !(statvfs(path, &mount) == 0 && mount.f_flag & ST_NOSUID);
}

static const char *loader_of(const struct elf_file *file) {
    size_t size;
    const char *bytes = elf_rawfile(file->elf, &size);
    GElf_Phdr segment;
    for (int i = 0; bytes && gelf_getphdr(file->elf, i, &segment); i++)
        if (segment.p_type == PT_INTERP && segment.p_offset < size &&
            memchr(bytes + segment.p_offset, '\0', size - segment.p_offset))
            return bytes + segment.p_offset;
    return NULL;
}

static bool has_dynamic_name(const struct elf_file *file, int tag, const char *prefix) {
    GElf_Shdr header;
    GElf_Dyn entry;
    Elf_Data *data = elf_getdata(elf_file_section(file, ".dynamic", &header), NULL);
    for (int i = 0; data && gelf_getdyn(data, i, &entry); i++) {
        const char *name =
            entry.d_tag == tag ? elf_strptr(file->elf, header.sh_link, entry.d_un.d_val) : NULL;
        if (name && text_starts(name, prefix)) return true;
    }
    return false;
}

static int machine_of(const struct elf_file *file) {
    GElf_Ehdr header;
    return file && gelf_getehdr(file->elf, &header) ? header.e_machine : EM_NONE;
}

static bool is_foreign(const struct elf_file *file) {
    struct elf_file *self = elf_file_open("/proc/self/exe");
    bool foreign = self && machine_of(self) != machine_of(file);
    elf_file_close(self);
    return foreign;
}

enum libc_kind program_own_libc(void) {
    struct elf_file *self = elf_file_open("/proc/self/exe");
    const char *loader = self ? loader_of(self) : NULL;
    enum libc_kind kind = libc_of_loader(loader ? loader : "");
    elf_file_close(self);
    return kind;
}

static int validate_elf(const struct elf_file *file, struct program *program, struct error *err) {
    const char *loader = loader_of(file);
    const char *problem = NULL;
    GElf_Ehdr header;
    if (!gelf_getehdr(file->elf, &header) ||
        (header.e_type != ET_EXEC && header.e_type != ET_DYN)) {
        error_set(err, "%s is not a linked program; link it first", file->path);
        return LAUNCH_CANNOT_EXECUTE;
    }
    if (gelf_getclass(file->elf) != ELFCLASS64)
        problem =
            "is a 32-bit program, and cairn loads only into 64-bit ones; build it without -m32";
    else if (is_foreign(file))
        problem = "is built for another processor; profile it with a cairn built for that one";
    else if (!loader && !has_dynamic_name(file, DT_SONAME, "ld-") &&
             libc_of_loader(file->path) != LIBC_MUSL)
        problem =
            "is statically linked, so cairn cannot be loaded into it; link it without -static";
    program->libc = libc_of_loader(loader ? loader : file->path);
    program->links_asan = has_dynamic_name(file, DT_NEEDED, "libasan.") ||
                          has_dynamic_name(file, DT_NEEDED, "libclang_rt.asan");
    if (!problem) return 0;
    error_set(err, "%s %s", file->path, problem);
    return LAUNCH_FAILED;
}

static int validate_binary(struct program *program, struct error *err) {
    if (changes_privileges(program->binary)) {
        error_set(err,
                  "%s is setuid, setgid or has file capabilities, so the loader would ignore "
                  "cairn; profile a plain copy, as a user who has the rights that it needs",
                  program->binary);
        return LAUNCH_FAILED;
    }
    /* What we cannot read, or do not know, the kernel may still run. */
    struct elf_file *file = elf_file_open(program->binary);
    int status = file ? validate_elf(file, program, err) : 0;
    elf_file_close(file);
    return status;
}

/* The interpreter that a #! line names, or NULL. */
static char *interpreter_of(const char *path) {
    char line[FIRST_LINE_SIZE + 1] = "";
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return NULL;
    bool is_script = read(fd, line, FIRST_LINE_SIZE) > 2 && text_starts(line, "#!");
    close(fd);
    const char *name = line + 2 + strspn(line + 2, " \t");
    size_t length = strcspn(name, " \t\n");
    return is_script && length ? xstrndup(name, length) : NULL;
}

static bool follow_interpreters(struct program *program, struct error *err) {
    program->binary = xstrdup(program->path);
    char *next;
    for (int i = 0; i < MAX_INTERPRETERS && (next = interpreter_of(program->binary)); i++) {
        free(program->binary);
        program->binary = next;
        int error = executable_error(next);
        if (error)
            return error_set(err, "cannot run %s, the interpreter of %s: %s; %s", next,
                             program->path, strerror(error),
                             text_ends(next, "\r") ? "save the script with Unix line ends"
                                                   : "install it, or correct the #! line");
    }
    return true;
}

int program_find(const char *command, struct program *program, struct error *err) {
    *program =
        (struct program){.path = strchr(command, '/') ? xstrdup(command) : search_path(command),
                         .libc = program_own_libc()};
    int error = program->path ? executable_error(program->path) : ENOENT;
    if (error == ENOENT || error == ENOTDIR) {
        if (!program->path && !executable_error(command))
            error_set(err, "%s: command not found; for the one here, write ./%s", command, command);
        else
            error_set(err, "%s: command not found; check its spelling and %s", command,
                      strchr(command, ' ') ? "do not quote it with its arguments"
                      : program->path      ? "its directory"
                                           : "PATH");
        return LAUNCH_NOT_FOUND;
    }
    if (error) {
        error_set(err, "cannot execute %s: %s; %s", program->path, strerror(error),
                  error == EACCES ? "make it executable with chmod +x" : "name a program");
        return LAUNCH_CANNOT_EXECUTE;
    }
    return follow_interpreters(program, err) ? validate_binary(program, err)
                                             : LAUNCH_CANNOT_EXECUTE;
}

void program_free(struct program *program) {
    free(program->path);
    free(program->binary);
}
