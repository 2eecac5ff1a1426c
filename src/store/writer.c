#include "store/writer.h"

#include <sys/stat.h>
#include <unistd.h>

/* What a process writes before its magic. */
struct beginning {
    struct profile_header header;
    struct profile_section section;
    struct process_record process;
};

static struct beginning read_beginning(int fd) {
    struct beginning beginning = {0};
    return pread(fd, &beginning, sizeof beginning, 0) < 0 ? (struct beginning){0} : beginning;
}

enum os_writer writer_state(int fd) {
    struct beginning file = read_beginning(fd);
    if (!file.header.writer.pid) return os_file_writer(fd);
    struct stat status;
    uint64_t inode = file.header.writer.inode;
    bool is_original = !inode || (fstat(fd, &status) == 0 && status.st_ino == inode);
    enum os_writer state =
        is_original ? os_find_writer(&file.header.writer, fd, false) : WRITER_GONE;
    if (is_original && state != WRITER_UNKNOWN) return state;
    if (os_file_writer(fd) == WRITER_PRESENT) return WRITER_PRESENT;
    return file.process.end_ns ? WRITER_GONE : state;
}

bool writer_watch(int fd) {
    struct profile_writer writer = read_beginning(fd).header.writer;
    if (!writer.pid) return os_file_writer(fd) != WRITER_GONE;
    bool is_running = os_find_writer(&writer, fd, true) != WRITER_GONE;
    os_lock_for_writer(fd, is_running);
    return is_running;
}
