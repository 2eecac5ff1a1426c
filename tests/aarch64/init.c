/* The guest's first process. It runs each job whose folder is named on the console; see guest.py.
 * Starting a program is slow under emulation, which is why this is no shell script.
 * Arguments: the shared directories, of which the first is the writable one. */
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "../programs/common/site.h"

enum { MAX_WORDS = 1024, OPEN_FOLDERS = 16 };

static char buffer[256 << 10];

static char *joined(const char *first, const char *second) {
    char *path;
    CHECK(asprintf(&path, "%s%s", first, second) > 0);
    return path;
}

static void mount_at(const char *source, const char *place, const char *type, unsigned long flags,
                     const char *options) {
    for (const char *end = place; *end;) {
        end = strchrnul(end + 1, '/');
        mkdir(strndup(place, (size_t)(end - place)), 0755);
    }
    CHECK(mount(source, place, type, flags, options) == 0);
}

static void set_up(int share_count, char **shares) {
    mount_at("proc", "/proc", "proc", 0, "");
    mount_at("sysfs", "/sys", "sysfs", 0, "");
    mount_at("devtmpfs", "/dev", "devtmpfs", 0, "");
    mount_at("tmpfs", "/dev/shm", "tmpfs", 0, "");
    mount_at("tmpfs", "/tmp", "tmpfs", 0, "size=90%");
    glob_t modules;
    CHECK(glob("/modules/*", 0, NULL, &modules) == 0);
    for (size_t i = 0; i < modules.gl_pathc; i++)
        CHECK(syscall(SYS_finit_module, open(modules.gl_pathv[i], O_CLOEXEC), "", 0) == 0);
    for (int i = 0; i < share_count; i++) {
        char tag[] = {(char)('a' + i), '\0'};
        mount_at(tag, shares[i], "9p", i ? MS_RDONLY : 0,
                 joined("trans=virtio,msize=512000,cache=", i ? "loose" : "none"));
    }
}

static void copy_keeping_holes(const char *from, const char *to, const struct stat *status) {
    int in = open(from, O_RDONLY);
    int out = open(to, O_WRONLY | O_CREAT | O_TRUNC, status->st_mode);
    CHECK(in >= 0 && out >= 0 && ftruncate(out, status->st_size) == 0);
    off_t at = 0;
    for (ssize_t size; (at = lseek(in, at, SEEK_DATA)) >= 0; at += size) {
        if ((size = read(in, buffer, sizeof buffer)) <= 0) break;
        CHECK(pwrite(out, buffer, (size_t)size, at) == size);
    }
    close(in);
    close(out);
}

static const char *copy_from, *copy_to;

static int copy_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)kind, (void)place;
    char *target = joined(copy_to, path + strlen(copy_from));
    if (S_ISDIR(status->st_mode)) mkdir(target, status->st_mode);
    if (S_ISREG(status->st_mode)) copy_keeping_holes(path, target, status);
    return 0;
}

static void copy_tree(const char *from, const char *to) {
    copy_from = from;
    copy_to = to;
    CHECK(nftw(from, copy_entry, OPEN_FOLDERS, FTW_PHYS) == 0);
}

/* The pipes stay open for as long as any descendant lives, as they would for a caller. */
static void drain(const char *job, int output, int errors) {
    struct pollfd pipes[] = {{output, POLLIN, 0}, {errors, POLLIN, 0}};
    int files[] = {creat(joined(job, "/stdout"), 0644), creat(joined(job, "/stderr"), 0644)};
    while ((pipes[0].fd >= 0 || pipes[1].fd >= 0) && poll(pipes, 2, -1) > 0) {
        for (int i = 0; i < 2; i++) {
            if (!pipes[i].revents) continue;
            ssize_t size = read(pipes[i].fd, buffer, sizeof buffer);
            if (size <= 0) pipes[i].fd = -1;
            CHECK(size <= 0 || write(files[i], buffer, (size_t)size) == size);
        }
    }
}

/* Leading words of the form NAME=VALUE are settings. The status is as a shell gives it. */
static int execute(const char *job, const char *directory, char **words) {
    int output[2], errors[2];
    CHECK(pipe2(output, O_CLOEXEC) == 0 && pipe2(errors, O_CLOEXEC) == 0);
    for (; strchr(*words, '='); words++) putenv(*words);
    pid_t child = vfork();
    if (child == 0) {
        setsid();
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
        dup2(output[1], STDOUT_FILENO);
        dup2(errors[1], STDERR_FILENO);
        if (chdir(directory) == 0) execvp(*words, words);
        _exit(127);
    }
    close(output[1]);
    close(errors[1]);
    drain(job, output[0], errors[0]);
    int status = 0;
    CHECK(waitpid(child, &status, 0) == child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

/* A profile needs shared mappings and locks, so a job works in a copy of its directory, in memory.
 * Its file holds the directory and then the command, each word ended by a zero byte. */
static void run_job(const char *job) {
    char *words[MAX_WORDS] = {0};
    FILE *file = fopen(joined(job, "/command"), "re");
    CHECK(file);
    size_t count = 0;
    while (getdelim(&words[count], &(size_t){0}, '\0', file) > 0) CHECK(++count < MAX_WORDS);
    words[count] = NULL;

    const char *copy = joined("/copies", strrchr(job, '/'));
    mount_at("tmpfs", copy, "tmpfs", 0, "size=90%");
    copy_tree(words[0], copy);
    mount_at(copy, words[0], NULL, MS_BIND, NULL);
    int status = execute(job, words[0], words + 1);
    umount2(words[0], MNT_DETACH);
    if (!getenv("GUEST_DISCARDS")) copy_tree(copy, words[0]);
    umount2(copy, MNT_DETACH);
    sprintf(buffer, "%d", status);
    CHECK(symlink(buffer, joined(job, "/status")) == 0);
}

int main(int argc, char **argv) {
    set_up(argc - 1, argv + 1);
    CHECK(clearenv() == 0 && setenv("PATH", "/usr/bin:/tools", 1) == 0);
    signal(SIGCHLD, SIG_IGN);
    puts("the guest is ready");
    fflush(stdout);
    for (char job[PATH_MAX]; fgets(job, sizeof job, stdin);) {
        job[strcspn(job, "\n")] = '\0';
        if (fork() != 0) continue;
        signal(SIGCHLD, SIG_DFL);
        run_job(job);
        _exit(0);
    }
    return 1;
}
