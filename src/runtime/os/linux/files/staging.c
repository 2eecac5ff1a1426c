#include "runtime/os/staging.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "format/hash.h"
#include "format/os/linux/file_systems.h"
#include "format/os/linux/writer.h"
#include "format/staging.h"
#include "runtime/os/copy.h"
#include "runtime/os/linux/syscall.h"
#include "runtime/util/text.h"

enum { MAGIC_SIZE = sizeof LINK_MAGIC - 1, ATTEMPTS = 3 };

static void directory_of(const char *path, char out[OS_PATH_MAX]) {
    struct text text = text_in(out, OS_PATH_MAX);
    const char *name = text_base_name(path);
    text_add_bytes(&text, path, (size_t)(name - path));
}

static long read_start(const char *path, void *out, size_t size) {
    long fd = open_to_read(path);
    long got = fd < 0 ? fd : SYSCALL(read, fd, out, size);
    if (fd >= 0) SYSCALL(close, fd);
    return got;
}

static bool replace_with(const char *path, const void *bytes, size_t size) {
    struct os_copy copy;
    if (os_copy_create_temporary(&copy, path, size) != 0) return false;
    return os_copy_replace(&copy, os_copy_write(&copy, 0, bytes, size), path);
}

/* `home` is our own empty file. */
static bool replace_with_link(const char *home, const char *target) {
    char buffer[MAGIC_SIZE + OS_PATH_MAX];
    struct text text = text_in(buffer, OS_PATH_MAX);
    text_add(&text, home);
    text_add(&text, TEMPORARY_SUFFIX);
    if (!text.cut && SYSCALL(symlinkat, target, AT_FDCWD, buffer) == 0) {
        if (SYSCALL(renameat, AT_FDCWD, buffer, AT_FDCWD, home) == 0) return true;
        SYSCALL(unlinkat, AT_FDCWD, buffer, 0);
    }
    text = text_in(buffer, sizeof buffer);
    text_add(&text, LINK_MAGIC);
    text_add(&text, target);
    return replace_with(home, buffer, text.length);
}

static bool read_link(const char *path, char target[OS_PATH_MAX]) {
    long length = SYSCALL(readlinkat, AT_FDCWD, path, target, OS_PATH_MAX - 1);
    if (length == -EINVAL) {
        length = read_start(path, target, OS_PATH_MAX - 1) - MAGIC_SIZE;
        if (length <= 0 || memcmp(target, LINK_MAGIC, MAGIC_SIZE) != 0) return false;
        memmove(target, target + MAGIC_SIZE, (size_t)length);
    }
    target[length > 0 ? length : 0] = '\0';
    return length > 0;
}

/* The name is easy to guess, so someone else could have planted it. */
static bool make_private_directory(const char *path) {
    struct stat status = {0};
    if (SYSCALL(mkdirat, AT_FDCWD, path, 0700) == 0)
        SYSCALL(fchmodat, AT_FDCWD, path, 0700); /* whatever the program's umask */
    return SYSCALL(newfstatat, AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           status.st_mode % 01000 == 0700 && S_ISDIR(status.st_mode) &&
           status.st_uid == (uid_t)SYSCALL(geteuid, 0);
}

/* One user's processes of a run share a directory, which the last one out removes. */
static bool create_in(struct os_file *file, const char *place, const char *home, uint64_t run) {
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        struct text path = text_in(file->path, sizeof file->path);
        text_add(&path, place);
        text_add(&path, "/" STAGING_PREFIX);
        text_add_number(&path, run >> 16);
        if (!make_private_directory(file->path)) continue;
        text_add(&path, "/");
        text_add(&path, text_base_name(home));
        if (path.cut) return false;
        SYSCALL(unlinkat, AT_FDCWD, file->path, 0); /* we own the name: its link was removed */
        int failure = os_file_create(file);
        if (!failure) return true;
        os_staging_discard(file->path);
        if (failure != ENOENT) return false;
    }
    return false;
}

static uint64_t identify_run(const char *directory) {
    struct stat status = {0};
    SYSCALL(newfstatat, AT_FDCWD, directory, &status, 0);
    uint64_t hash = bytes_hash(HASH_START, directory, strlen(directory));
    hash = hash_word(hash_word(hash ^ status.st_dev) ^ status.st_ino);
    return hash_word(hash ^ (uint64_t)SYSCALL(geteuid, 0));
}

/* /dev/shm comes first since a service's /tmp is often its own, and goes when it is killed. */
static bool create_locally(struct os_file *file, const char *local, const char *home,
                           uint64_t run) {
    static const char *const places[] = {"/dev/shm", "/var/tmp", "/tmp"};
    if (local && local[0] == '/' && create_in(file, local, home, run)) return true;
    for (uint64_t room = STAGING_ROOM; room >= MIN_STAGING_ROOM; room /= STAGING_ROOM_STEP) {
        for (size_t i = 0; i < COUNT_OF(places); i++) {
            struct statfs status = {0};
            if (SYSCALL(statfs, places[i], &status) == 0 && file_system_can_stage(&status, room) &&
                create_in(file, places[i], home, run))
                return true;
        }
    }
    return false;
}

/* To name a directory on the run's own file system as the local one is to ask for no staging. */
static bool is_same_device(const char *directory, const char *local) {
    struct stat ours = {0};
    struct stat theirs = {0};
    return SYSCALL(newfstatat, AT_FDCWD, directory, &ours, 0) == 0 &&
           SYSCALL(newfstatat, AT_FDCWD, local, &theirs, 0) == 0 && ours.st_dev == theirs.st_dev;
}

static bool is_better_in_place(const struct os_file *file, const char *directory) {
    struct stat namespace = {0};
    struct statfs status = {0};
    struct utsname system = {0};
    return file->is_overwritten &&
           SYSCALL(newfstatat, AT_FDCWD, WRITER_NAMESPACE_FILE, &namespace, 0) == 0 &&
           namespace.st_ino != FIRST_PID_NAMESPACE && SYSCALL(statfs, directory, &status) == 0 &&
           SYSCALL(uname, &system) == 0 && file_system_can_overwrite(&status, system.release);
}

static void tell_readers_of_refusal(const char *home) {
    struct profile_header header = {.flags = PROFILE_MAPPING_REFUSED};
    replace_with(home, &header, sizeof header);
}

/* `failure` is how creating the file in place went, and stands if there is no other place. */
static COLD int stage(struct os_file *file, const char *local, int failure) {
    char home[OS_PATH_MAX];
    char directory[OS_PATH_MAX];
    memcpy(home, file->path, sizeof home);
    directory_of(home, directory);
    if (!failure &&
        (local ? is_same_device(directory, local) : is_better_in_place(file, directory)))
        return 0;

    struct os_file in_place = *file;
    file->window_count = 0;
    if (create_locally(file, local, home, identify_run(directory))) {
        if (replace_with_link(home, file->path)) {
            os_file_abandon(&in_place);
            return 0;
        }
        os_file_abandon(file);
        os_staging_discard(file->path);
    }
    *file = in_place;
    if (failure) tell_readers_of_refusal(home);
    return failure;
}

int os_staging_create(struct os_file *file, const char *local) {
    int failure = os_file_create(file);
    bool is_unfit = failure ? file->refuses_mapping : file->is_copy_on_write;
    return is_unfit ? stage(file, local, failure) : failure;
}

bool os_staging_was_left(const char *directory) {
    char buffer[OS_PATH_MAX];
    struct text path = text_in(buffer, sizeof buffer);
    struct stat status;
    text_add(&path, directory);
    text_add(&path, "/" STAGING_HOME);
    return SYSCALL(newfstatat, AT_FDCWD, buffer, &status, AT_SYMLINK_NOFOLLOW) == -ENOENT;
}

bool os_staging_is_home(const char *path) {
    char target[OS_PATH_MAX];
    return !read_link(path, target) && read_start(path, target, MAGIC_SIZE) == MAGIC_SIZE &&
           memcmp(target, PROFILE_MAGIC, MAGIC_SIZE) == 0;
}

/* The checks come after the file exists, so the launcher either finds it or has shown its end. */
int os_staging_join(struct os_file *file, const char *home) {
    int failure = os_file_create(file);
    if (failure) return failure;
    if (os_staging_is_home(home)) { /* an earlier image's, which the launcher has moved */
        os_file_abandon(file);
        os_staging_discard(file->path);
        return EEXIST;
    }
    char directory[OS_PATH_MAX];
    directory_of(file->path, directory);
    if (!os_staging_was_left(directory)) return 0;
    long fd = SYSCALL(openat, AT_FDCWD, home, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0) return 0; /* the launcher has made the link */
    SYSCALL(close, fd);
    replace_with_link(home, file->path);
    return 0;
}

/* The kernel reads the mapping, so a file that is too short is an error and no signal. */
static bool copy_ended(const char *staged, const char *home) {
    struct profile_start start = {0};
    if (read_start(staged, &start, sizeof start) != sizeof start || start.process.end != END_EXEC)
        return false;
    size_t size = round_up(start.header.used, PROFILE_PAGE);
    long fd = open_to_read(staged);
    if (fd < 0) return false;
    long bytes = SYSCALL(mmap, 0, size, PROT_READ, MAP_SHARED, fd, 0);
    SYSCALL(close, fd);
    if (syscall_failed(bytes)) return false;
    bool is_copied = replace_with(home, (const void *)bytes, size);
    SYSCALL(munmap, bytes, size);
    return is_copied;
}

bool os_staging_collect(const char *home) {
    char staged[OS_PATH_MAX];
    char directory[OS_PATH_MAX];
    if (!read_link(home, staged)) return false;
    directory_of(staged, directory);
    const char *slash = memrchr(directory, '/', strlen(directory) - (directory[0] != '\0'));
    if (!slash || !text_after(slash + 1, STAGING_PREFIX) || !copy_ended(staged, home)) return false;
    os_staging_discard(staged);
    return true;
}

void os_staging_discard(const char *path) {
    char directory[OS_PATH_MAX];
    directory_of(path, directory);
    SYSCALL(unlinkat, AT_FDCWD, path, 0);
    SYSCALL(unlinkat, AT_FDCWD, directory, AT_REMOVEDIR);
}
