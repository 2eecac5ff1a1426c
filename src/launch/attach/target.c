#include "launch/attach/target.h"

#include <dirent.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/seccomp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "launch/attach/arch.h"

struct proc_path {
    char text[64];
};

static struct proc_path proc_path(pid_t id, const char *name) {
    struct proc_path path;
    snprintf(path.text, sizeof path.text, "/proc/%d/%s", id, name);
    return path;
}

static void read_field(const char *key, char *value, struct task_status *out) {
    if (!strcmp(key, "Name")) snprintf(out->name, sizeof out->name, "%s", value);
    if (!strcmp(key, "State")) out->state = *value;
    if (!strcmp(key, "Tgid")) out->process = (pid_t)strtol(value, NULL, 10);
    if (!strcmp(key, "TracerPid")) out->tracer = (pid_t)strtol(value, NULL, 10);
    if (!strcmp(key, "Seccomp")) out->seccomp = (int)strtol(value, NULL, 10);
    if (!strcmp(key, "Seccomp_filters")) out->seccomp_filters = (int)strtol(value, NULL, 10);
    if (!strcmp(key, "Gid")) out->group = (gid_t)strtoul(value, NULL, 10);
    if (text_ends(key, "_Thread_features")) out->has_shadow_stack = strstr(value, "shstk") != NULL;
    for (size_t i = 0; !strcmp(key, "Uid") && i < COUNT_OF(out->users); i++)
        out->users[i] = (uid_t)strtoul(value, &value, 10);
}

bool task_status(pid_t id, struct task_status *out) {
    *out = (struct task_status){0};
    FILE *file = fopen(proc_path(id, "status").text, "re");
    if (!file) return false;
    for (char line[256]; fgets(line, sizeof line, file);) {
        char *value = strstr(line, ":\t");
        if (!value) continue;
        *value = '\0';
        value[2 + strcspn(value + 2, "\n")] = '\0';
        read_field(line, value + 2, out);
    }
    fclose(file);
    return out->state != 0;
}

thread_ids target_threads(struct target *target) {
    thread_ids ids = {0};
    DIR *directory = opendir(proc_path(target->pid, "task").text);
    for (const struct dirent *entry; directory && (entry = readdir(directory));)
        if (entry->d_name[0] != '.') VEC_PUSH(ids, (pid_t)strtol(entry->d_name, NULL, 10));
    if (directory) closedir(directory);
    VEC_EACH(id, ids) {
        struct task_status status;
        if (!task_status(*id, &status) || task_has_ended(&status)) continue;
        target->sentinel = *id;
        target->status = status;
        break;
    }
    return ids;
}

static long yama_scope(void) {
    char text[16] = "";
    FILE *file = fopen("/proc/sys/kernel/yama/ptrace_scope", "re");
    if (!file) return 0;
    long scope = fgets(text, sizeof text, file) ? strtol(text, NULL, 10) : 0;
    fclose(file);
    return scope;
}

static bool explain_refusal(const struct target *target, struct error *err) {
    pid_t pid = target->pid;
    long scope = yama_scope();
    if (scope >= 3)
        return error_set(err,
                         "Yama forbids ptrace until the next boot (kernel.yama.ptrace_scope is "
                         "3); start the program with cairn run");
    for (size_t i = 0; geteuid() != 0 && i < COUNT_OF(target->status.users); i++) {
        uid_t user = target->status.users[i];
        const struct passwd *entry = user == geteuid() ? NULL : getpwuid(user);
        if (user != geteuid())
            return error_set(err, "process %d belongs to another user, %s (%u); use sudo", pid,
                             entry ? entry->pw_name : "unnamed", user);
    }
    if (geteuid() == 0)
        return error_set(err,
                         "even root may not trace process %d here; give the container SYS_PTRACE, "
                         "or check the AppArmor or SELinux policy",
                         pid);
    struct stat status;
    if (stat(proc_path(target->sentinel, "mem").text, &status) == 0 && status.st_uid != geteuid())
        return error_set(err, "process %d has changed user, or asked not to be traced; use sudo",
                         pid);
    if (scope)
        return error_set(err,
                         "Yama forbids tracing process %d (kernel.yama.ptrace_scope is %ld); use "
                         "sudo, or sudo sysctl kernel.yama.ptrace_scope=0",
                         pid, scope);
    return error_set(err,
                     "process %d has privileges that we lack, or a security policy guards it; "
                     "use sudo",
                     pid);
}

static bool check_state(const struct target *target, struct error *err) {
    const struct task_status *status = &target->status;
    pid_t pid = target->pid;
    if (pid == getpid()) return error_set(err, "process %d is cairn itself; name another", pid);
    if (status->tracer)
        return error_set(err, "process %d is being traced by process %d; end that debugger first",
                         pid, status->tracer);
    if (status->state == 'T')
        return error_set(err, "process %d is stopped; let it go on with kill -CONT %d", pid, pid);
    if (status->seccomp == SECCOMP_MODE_STRICT || status->has_shadow_stack)
        return error_set(err,
                         "process %d has %s, under which a call from outside would kill it; "
                         "start it with cairn run",
                         pid, status->has_shadow_stack ? "a shadow stack" : "strict seccomp");
    return true;
}

static bool is_same_file(const char *a, const char *b) {
    struct stat left;
    struct stat right;
    return stat(a, &left) == 0 && stat(b, &right) == 0 && left.st_dev == right.st_dev &&
           left.st_ino == right.st_ino;
}

static bool read_start(pid_t id, const char *name, void *out, size_t size) {
    int fd = open(proc_path(id, name).text, O_RDONLY | O_CLOEXEC);
    bool ok = fd >= 0 && read(fd, out, size) > 0;
    if (fd >= 0) close(fd);
    return ok;
}

/* In the middle of an exec it is still empty. */
static bool read_auxiliary(struct target *target) {
    enum { MAX_TRIES = 200, PAUSE_US = 5000 };
    size_t size = sizeof target->auxiliary - 2 * sizeof(uint64_t); /* it always ends */
    for (int i = 0; i < MAX_TRIES && read_start(target->sentinel, "auxv", target->auxiliary, size);
         i++) {
        if (target_auxiliary(target, AT_ENTRY)) return true;
        usleep(PAUSE_US);
    }
    return false;
}

static bool describe(struct target *target, struct error *err) {
    pid_t id = target->sentinel;
    Elf64_Ehdr header = {0};
    if (read_start(id, "exe", &header, sizeof header) &&
        (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != machine_elf_type))
        return error_set(err,
                         "process %d is a 32-bit or foreign program, which cairn cannot enter; "
                         "build it for this machine",
                         target->pid);
    if (!read_auxiliary(target))
        return error_set(err, "process %d has no memory of its own; name a program's process",
                         target->pid);
    target->root = open(proc_path(id, "root").text, O_PATH | O_DIRECTORY | O_CLOEXEC);
    target->shares_files = is_same_file(proc_path(id, "root").text, "/") &&
                           is_same_file(proc_path(id, "ns/mnt").text, "/proc/self/ns/mnt");
    return true;
}

bool target_open(struct target *target, pid_t pid, struct error *err) {
    *target = (struct target){.memory = -1, .root = -1};
    if (!task_status(pid, &target->status))
        return error_set(err, "there is no process %d; find its id with pgrep or ps", pid);
    target->pid = target->status.process;
    thread_ids ids = target_threads(target);
    VEC_FREE(ids);
    if (!target->sentinel) return error_set(err, "process %d has ended; name a running one", pid);
    if (!check_state(target, err)) return false;
    /* The kernel asks the same of whoever opens this as of a tracer. */
    target->memory = open(proc_path(target->sentinel, "mem").text, O_RDWR | O_CLOEXEC);
    if (target->memory < 0 && (errno == EACCES || errno == EPERM))
        return explain_refusal(target, err);
    return describe(target, err);
}

void target_close(struct target *target) {
    if (target->memory >= 0) close(target->memory);
    if (target->root >= 0) close(target->root);
    target->memory = target->root = -1;
}

uint64_t target_auxiliary(const struct target *target, uint64_t type) {
    for (const uint64_t *entry = target->auxiliary; entry[0] != AT_NULL; entry += 2)
        if (entry[0] == type) return entry[1];
    return 0;
}

bool target_is_gone(const struct target *target) {
    char byte;
    return pread(target->memory, &byte, 1, (off_t)target_auxiliary(target, AT_ENTRY)) == 0;
}

bool target_was_replaced(const struct target *target) {
    uint64_t now[AUXILIARY_WORDS] = {0};
    return target_is_gone(target) && read_start(target->pid, "auxv", now, sizeof now);
}

bool target_read(const struct target *target, uint64_t address, void *out, size_t size) {
    return pread(target->memory, out, size, (off_t)address) == (ssize_t)size;
}

bool target_write(const struct target *target, uint64_t address, const void *bytes, size_t size) {
    return pwrite(target->memory, bytes, size, (off_t)address) == (ssize_t)size;
}

regions target_regions(const struct target *target) {
    regions all = {0};
    FILE *maps = fopen(proc_path(target->sentinel, "maps").text, "re");
    char *line = NULL;
    for (size_t size = 0; maps && getline(&line, &size, maps) > 0;) {
        char *at = line;
        struct region region = {.start = strtoull(line, &at, 16)};
        region.end = strtoull(at + 1, &at, 16);
        region.is_code = strlen(at) > 3 && at[3] == 'x';
        region.is_main_stack = text_ends(at, " [stack]\n") && !strchr(at, '/');
        region.is_vdso = text_ends(at, " [vdso]\n") && !strchr(at, '/');
        VEC_PUSH(all, region);
    }
    free(line);
    if (maps) fclose(maps);
    return all;
}

const struct region *region_at(const regions *all, uint64_t address) {
    VEC_EACH(region, *all)
        if (address >= region->start && address < region->end) return region;
    return NULL;
}
