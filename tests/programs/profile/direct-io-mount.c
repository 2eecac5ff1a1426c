/* direct-io-mount FOLDER MOUNT_POINT [no-links]: shows a folder through FUSE with direct_io, which
 * refuses shared mappings. */
#define FUSE_USE_VERSION 31
#include <dirent.h>
#include <errno.h>
#include <fuse3/fuse.h>
#include <stdio.h>
#include <unistd.h>

static const char *here(const char *path) { return path[1] ? path + 1 : "."; }
static int answer(long result) { return result < 0 ? -errno : (int)result; }

static void *start(struct fuse_conn_info *connection, struct fuse_config *config) {
    config->direct_io = config->hard_remove = config->nullpath_ok = 1;
    config->entry_timeout = config->attr_timeout = 0;
    return NULL;
}

static int get_status(const char *path, struct stat *status, struct fuse_file_info *file) {
    return answer(file ? fstat(file->fh, status) : lstat(here(path), status));
}

static int create_file(const char *path, mode_t mode, struct fuse_file_info *file) {
    int fd = open(here(path), file->flags, mode);
    file->fh = fd;
    return fd < 0 ? -errno : 0;
}

static int open_file(const char *path, struct fuse_file_info *file) {
    return create_file(path, 0, file);
}

static int close_file(const char *path, struct fuse_file_info *file) {
    return answer(close(file->fh));
}

static int read_file(const char *path, char *out, size_t size, off_t at,
                     struct fuse_file_info *file) {
    return answer(pread(file->fh, out, size, at));
}

static int write_file(const char *path, const char *bytes, size_t size, off_t at,
                      struct fuse_file_info *file) {
    return answer(pwrite(file->fh, bytes, size, at));
}

static int resize(const char *path, off_t size, struct fuse_file_info *file) {
    return answer(file ? ftruncate(file->fh, size) : truncate(here(path), size));
}

static int list(const char *path, void *out, fuse_fill_dir_t add, off_t at,
                struct fuse_file_info *file, enum fuse_readdir_flags flags) {
    DIR *folder = fdopendir(openat(file->fh, ".", O_RDONLY));
    if (!folder) return -errno;
    for (struct dirent *entry; (entry = readdir(folder));) add(out, entry->d_name, NULL, 0, 0);
    return closedir(folder);
}

static int read_link(const char *path, char *out, size_t size) {
    ssize_t length = readlink(here(path), out, size - 1);
    if (length >= 0) out[length] = '\0';
    return length < 0 ? -errno : 0;
}

static int make_link(const char *to, const char *path) { return answer(symlink(to, here(path))); }
static int make_folder(const char *path, mode_t mode) { return answer(mkdir(here(path), mode)); }
static int remove_name(const char *path) { return answer(remove(here(path))); }
static int move(const char *from, const char *to, unsigned flags) {
    return answer(rename(here(from), here(to)));
}

int main(int count, char **words) {
    struct fuse_operations operations = {.init = start,
                                         .getattr = get_status,
                                         .create = create_file,
                                         .open = open_file,
                                         .release = close_file,
                                         .read = read_file,
                                         .write = write_file,
                                         .truncate = resize,
                                         .opendir = open_file,
                                         .readdir = list,
                                         .releasedir = close_file,
                                         .readlink = read_link,
                                         .symlink = count > 3 ? NULL : make_link,
                                         .mkdir = make_folder,
                                         .unlink = remove_name,
                                         .rmdir = remove_name,
                                         .rename = move};
    struct fuse_args arguments = FUSE_ARGS_INIT(1, words);
    struct fuse *fuse = fuse_new(&arguments, &operations, sizeof operations, NULL);
    if (!fuse || fuse_mount(fuse, words[2]) != 0 || chdir(words[1]) != 0) return 1;
    puts("mounted");
    fflush(stdout);
    return fuse_loop(fuse);
}
