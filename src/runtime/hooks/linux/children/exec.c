/* Every way in which libc starts a program. Its functions call each other directly, so each needs
 * its own hook. */
#include "runtime/hooks/linux/startup.h"

#include <fcntl.h>
#include <paths.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "runtime/core/guard.h"
#include "runtime/core/process.h"
#include "runtime/hooks/linux/children/child_environment.h"
#include "runtime/hooks/linux/children/children.h"
#include "runtime/os/linux/syscall.h"
#include "runtime/os/modules.h"

/* Runs `call`, which uses `environment`, and returns only if it fails. */
#define RETURN_FAILED_EXEC(directory, file, search, given, call)                            \
    struct child_environment plan = child_environment_plan(directory, file, search, given); \
    char *words[plan.words + 1];                                                            \
    char *const *environment = child_environment_build(&plan, words);                       \
    child_environment_count(&plan, 1);                                                      \
    process_before_exec();                                                                  \
    int result = call;                                                                      \
    process_exec_failed();                                                                  \
    child_environment_count(&plan, -1);                                                     \
    return result

EXPORTED int execve(const char *path, char *const arguments[], char *const given[]) {
    RETURN_FAILED_EXEC(AT_FDCWD, path, false, given, OS_NEXT(execve)(path, arguments, environment));
}

EXPORTED int execvpe(const char *file, char *const arguments[], char *const given[]) {
    RETURN_FAILED_EXEC(AT_FDCWD, file, true, given, OS_NEXT(execvpe)(file, arguments, environment));
}

EXPORTED int fexecve(int fd, char *const arguments[], char *const given[]) {
    RETURN_FAILED_EXEC(fd, "", false, given, OS_NEXT(fexecve)(fd, arguments, environment));
}

int execveat(int directory, const char *path, char *const arguments[], char *const given[],
             int flags); // NOLINT(readability-redundant-declaration): glibc 2.34

EXPORTED int execveat(int directory, const char *path, char *const arguments[], char *const given[],
                      int flags) {
    RETURN_FAILED_EXEC(directory, path, false, given,
                       (int)syscall(SYS_execveat, directory, path, arguments, environment, flags));
}

EXPORTED int execv(const char *path, char *const arguments[]) {
    return execve(path, arguments, environ);
}
EXPORTED int execvp(const char *file, char *const arguments[]) {
    return execvpe(file, arguments, environ);
}

typedef int exec_function(const char *file, char *const arguments[], char *const given[]);

static int exec_list(exec_function *exec, const char *file, const char *first, va_list rest,
                     bool has_environment) {
    va_list counted;
    va_copy(counted, rest);
    size_t count = 0;
    for (const char *word = first; word; word = va_arg(counted, const char *)) count++;
    va_end(counted);
    char *arguments[count + 1];
    arguments[0] = (char *)first;
    for (size_t i = 1; i <= count; i++) arguments[i] = va_arg(rest, char *);
    return exec(file, arguments, has_environment ? va_arg(rest, char *const *) : environ);
}

#define DEFINE_EXEC_LIST(name, exec, has_environment)                     \
    EXPORTED int name(const char *file, const char *first, ...) {         \
        va_list rest;                                                     \
        va_start(rest, first);                                            \
        int result = exec_list(exec, file, first, rest, has_environment); \
        va_end(rest);                                                     \
        return result;                                                    \
    }

DEFINE_EXEC_LIST(execl, execve, false)
DEFINE_EXEC_LIST(execlp, execvpe, false)
DEFINE_EXEC_LIST(execle, execve, true)

/* The first parameter receives the child's id, or its descriptor. */
typedef __typeof__(posix_spawn) spawn_function;

#define DEFINE_SPAWN(linkage, name, next, search)                                              \
    linkage int name(pid_t *pid, const char *file, const posix_spawn_file_actions_t *actions,  \
                     const posix_spawnattr_t *attributes, char *const arguments[],             \
                     char *const given[]) {                                                    \
        struct child_environment plan = child_environment_plan(AT_FDCWD, file, search, given); \
        char *words[plan.words + 1];                                                           \
        int failure = next(pid, file, actions, attributes, arguments,                          \
                           child_environment_build(&plan, words));                             \
        if (!failure) child_environment_count(&plan, 1);                                       \
        return failure;                                                                        \
    }

DEFINE_SPAWN(EXPORTED, posix_spawn, OS_NEXT(posix_spawn), false)
DEFINE_SPAWN(EXPORTED, posix_spawnp, OS_NEXT(posix_spawnp), true)

static spawn_function *next_pidfd_spawn, *next_pidfd_spawnp;
DEFINE_SPAWN(static, hook_pidfd_spawn, next_pidfd_spawn, false)
DEFINE_SPAWN(static, hook_pidfd_spawnp, next_pidfd_spawnp, true)

/* These came with glibc 2.39. Rust and systemd probe for them, so they must not seem to be
 * there sooner. */
void exec_watch(void) {
    static const struct os_rebinding rebindings[] = {
        {"pidfd_spawn", (void *)hook_pidfd_spawn, (void **)&next_pidfd_spawn},
        {"pidfd_spawnp", (void *)hook_pidfd_spawnp, (void **)&next_pidfd_spawnp},
    };
    if (!os_rebind(os_system_library(), rebindings, COUNT_OF(rebindings), true))
        cairn_note(CAIRN_REMARK, "pidfd_spawn could not be hooked, so programs that it starts with "
                                 "an environment of their own are not profiled; allow mprotect on "
                                 "libraries in the security policy");
}

/* system and popen give the shell `environ`, so where that will not do, another stands in for the
 * length of the call. Other threads may be reading it, so it is not on the stack. */
struct stand_in {
    char **original, **replacement;
};

static struct stand_in replace_environment(void) {
    struct child_environment plan = child_environment_plan(AT_FDCWD, _PATH_BSHELL, false, environ);
    struct stand_in stand_in = {.original = environ};
    child_environment_count(&plan, 1);
    if (!plan.words || !cairn_enter()) return stand_in;
    char **words = thread_scratch(this_thread.thread, plan.words * sizeof *words);
    cairn_leave();
    if (words && words != environ)
        environ = stand_in.replacement = (char **)child_environment_build(&plan, words);
    return stand_in;
}

static void restore_environment(struct stand_in stand_in) {
    if (!stand_in.replacement || environ != stand_in.replacement) return;
    child_environment_carry_changes_back(stand_in.original, stand_in.replacement);
    environ = stand_in.original;
}

EXPORTED int system(const char *command) {
    struct stand_in stand_in = replace_environment();
    int status = OS_NEXT(system)(command);
    restore_environment(stand_in);
    if (command) children_note_status(0, status);
    return status;
}

EXPORTED FILE *popen(const char *command, const char *mode) {
    struct stand_in stand_in = replace_environment();
    FILE *stream = OS_NEXT(popen)(command, mode);
    restore_environment(stand_in);
    return stream;
}
