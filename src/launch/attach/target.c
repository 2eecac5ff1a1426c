#include "launch/attach/target.h"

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

proc_ids target_threads(struct target *target) {
    proc_ids ids = proc_list(proc_path(target->pid, "task").text);
    VEC_EACH(id, ids) {
        struct proc_status status;
        if (!proc_status(*id, &status) || proc_has_ended(status.state)) continue;
        target->live_thread = *id;
        target->status = status;
        break;
    }
    return ids;
}

static bool explain_refusal(const struct target *target, struct error *err) {
    pid_t pid = target->pid;
    long scope = 0;
    proc_read_number("/proc/sys/kernel/yama/ptrace_scope", &scope);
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
    if (stat(proc_path(target->live_thread, "mem").text, &status) == 0 &&
        status.st_uid != geteuid())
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

static bool validate_state(const struct target *target, struct error *err) {
    const struct proc_status *status = &target->status;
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

/* In the middle of an exec it is still empty. */
static bool read_auxiliary(struct target *target) {
    enum { MAX_TRIES = 200, PAUSE_US = 5000 };
    size_t size = sizeof target->auxiliary - 2 * sizeof(uint64_t); /* it always ends */
    struct proc_path path = proc_path(target->live_thread, "auxv");
    for (int i = 0; i < MAX_TRIES && proc_read(path.text, target->auxiliary, size); i++) {
        if (target_auxiliary(target, AT_ENTRY)) return true;
        usleep(PAUSE_US);
    }
    return false;
}

static bool describe(struct target *target, struct error *err) {
    pid_t id = target->live_thread;
    Elf64_Ehdr header = {0};
    if (proc_read(proc_path(id, "exe").text, &header, sizeof header) &&
        (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != arch_elf_type))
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
    if (!proc_status(pid, &target->status))
        return error_set(err, "there is no process %d; find its id with pgrep or ps", pid);
    target->pid = target->status.process;
    proc_ids ids = target_threads(target);
    VEC_FREE(ids);
    if (!target->live_thread)
        return error_set(err, "process %d has ended; name a running one", pid);
    if (!validate_state(target, err)) return false;
    /* The kernel asks the same of whoever opens this as of a tracer. */
    target->memory = open(proc_path(target->live_thread, "mem").text, O_RDWR | O_CLOEXEC);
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
    return target_is_gone(target) &&
           proc_read(proc_path(target->pid, "auxv").text, now, sizeof now);
}

bool target_read(const struct target *target, uint64_t address, void *out, size_t size) {
    return pread(target->memory, out, size, (off_t)address) == (ssize_t)size;
}

bool target_write(const struct target *target, uint64_t address, const void *bytes, size_t size) {
    return pwrite(target->memory, bytes, size, (off_t)address) == (ssize_t)size;
}
