#include "launch/attach/inject.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "base/text.h"
#include "launch/environment.h"

struct injection {
    struct code *code;
    struct tracee *tracee;
    struct remote_call model;
    struct error *err;
};

/* The first argument is `text`, or if that is NULL, `number`. */
static bool call_libc(const struct injection *injection, const char *name, char *text,
                      uint64_t number) {
    struct remote_call call = injection->model;
    call.name = name;
    call.function = code_symbol(injection->code, CODE_LIBC, name).start;
    call.block = text;
    call.block_size = text ? strlen(text) + 1 : 0;
    call.arguments[text != NULL] = number;
    if (!call.function)
        return error_set(injection->err,
                         "the C library of process %d has no %s, which came with "
                         "glibc 2.34; start the program with cairn run",
                         injection->tracee->target->pid, name);
    return tracee_call(injection->tracee, &call, injection->err);
}

static bool is_loaded(const struct injection *injection) {
    return code_extent(injection->code, CODE_RUNTIME).size != 0;
}

static bool try_to_open(const struct injection *injection, char *path) {
    if (!call_libc(injection, "dlopen", path, RTLD_NOW | RTLD_LOCAL)) return false;
    code_refresh(injection->code);
    /* Or the program's next dlerror would tell of our failure. */
    return is_loaded(injection) || call_libc(injection, "dlerror", NULL, 0);
}

static int find_memory_file(pid_t thread) {
    int found = -1;
    struct proc_links links;
    for (proc_links_open(&links, thread, "fd"); proc_links_next(&links);)
        if (strcmp(links.target, "/memfd:" RUNTIME_NAME " (deleted)") == 0)
            found = (int)strtol(links.name, NULL, 10);
    proc_links_close(&links);
    return found;
}

static void copy_file(const char *from, const char *to) {
    int source = open(from, O_RDONLY | O_CLOEXEC);
    int sink = open(to, O_WRONLY | O_CLOEXEC);
    while (sendfile(sink, source, NULL, 1 << 24) > 0) {
    }
    if (source >= 0) close(source);
    if (sink >= 0) close(sink);
}

/* For a process that cannot read our files: another user's, or one in a container. */
static bool try_through_memory(const struct injection *injection, const char *runtime) {
    if (!call_libc(injection, "memfd_create", (char[]){RUNTIME_NAME}, MFD_CLOEXEC)) return false;
    int fd = find_memory_file(injection->tracee->id);
    if (fd < 0) return true;
    copy_file(runtime, proc_path(injection->tracee->id, "fd/%d", fd).text);
    char path[64];
    /* The loader knows libraries by name, and the program may load its own from the plain one. */
    snprintf(path, sizeof path, "/proc/thread-self/./fd/./%d", fd);
    return try_to_open(injection, path) && call_libc(injection, "close", NULL, (uint64_t)fd);
}

static bool load(const struct injection *injection, char *runtime) {
    const struct target *target = injection->tracee->target;
    if (target->shares_files && !try_to_open(injection, runtime)) return false;
    if (!is_loaded(injection) && !try_through_memory(injection, runtime)) return false;
    return is_loaded(injection) ||
           error_set(injection->err,
                     "process %d could not load %s: it is out of descriptors or "
                     "memory, has an older glibc, or may not map new code; start it "
                     "with cairn run",
                     target->pid, runtime);
}

bool inject_library(struct code *code, struct tracee *tracee, struct remote_call model,
                    struct error *err) {
    char *runtime = runtime_path(err);
    if (!runtime) return false;
    const struct target *target = tracee->target;
    int64_t offset =
        arch_errno_offset(target, code_symbol(code, CODE_LIBC, "__errno_location").start);
    uint64_t errno_at = tracee->state.thread_pointer + (uint64_t)offset;
    int saved_errno;
    bool knows_errno = offset && target_read(target, errno_at, &saved_errno, sizeof saved_errno);
    bool ok = load(&(struct injection){code, tracee, model, err}, runtime);
    if (knows_errno && tracee->id) target_write(target, errno_at, &saved_errno, sizeof saved_errno);
    free(runtime);
    return ok;
}
