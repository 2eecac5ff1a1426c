#include "store/writer.h"

#include <sys/stat.h>
#include <unistd.h>

static struct profile_start read_start(int fd) {
    struct profile_start start = {0};
    return pread(fd, &start, sizeof start, 0) < 0 ? (struct profile_start){0} : start;
}

static enum os_writer find_writer(const struct profile_writer *writer, int fd) {
    if (!writer->pid) return os_file_writer(fd);
    struct stat status;
    bool is_original =
        !writer->inode || (fstat(fd, &status) == 0 && status.st_ino == writer->inode);
    enum os_writer state = is_original ? os_find_writer(writer, fd, false) : WRITER_GONE;
    if (is_original && state != WRITER_UNKNOWN) return state;
    return os_file_writer(fd) == WRITER_PRESENT ? WRITER_PRESENT : state;
}

enum os_writer writer_state(int fd) {
    struct profile_start start = read_start(fd);
    enum os_writer state = find_writer(&start.header.writer, fd);
    return state == WRITER_UNKNOWN && start.process.end_ns ? WRITER_GONE : state;
}

bool writer_watch(int fd) {
    struct profile_writer writer = read_start(fd).header.writer;
    if (!writer.pid) return os_file_writer(fd) != WRITER_GONE;
    bool is_running = os_find_writer(&writer, fd, true) != WRITER_GONE;
    os_lock_for_writer(fd, is_running);
    return is_running;
}
