/* Reading the kernel's text files with no stdio and no heap. */
#include <string.h>

#include "runtime/os/linux/linux.h"
#include "runtime/os/linux/proc/kept_files.h"
#include "runtime/os/linux/syscall.h"

static void each_line(long fd, bool is_shared, char *buffer, size_t size,
                      bool (*visit)(void *, char *), void *context) {
    size_t held = 0;
    bool too_long = false;
    for (long offset = 0, got;; offset += got) {
        got = is_shared ? SYSCALL(pread64, fd, buffer + held, size - held, offset)
                        : SYSCALL(read, fd, buffer + held, size - held);
        if (got <= 0) return;
        char *line = buffer;
        char *end = buffer + held + got;
        for (char *newline; (newline = memchr(line, '\n', (size_t)(end - line)));
             line = newline + 1) {
            *newline = '\0';
            if (!too_long && !visit(context, line)) return;
            too_long = false;
        }
        held = (size_t)(end - line);
        if (held == size) {
            too_long = true;
            held = 0;
        }
        memmove(buffer, line, held);
    }
}

bool proc_each_line(const char *path, char *buffer, size_t size,
                    bool (*visit)(void *context, char *line), void *context) {
    long fd = open_to_read(path);
    bool is_shared = fd < 0;
    if (is_shared && (fd = kept_file(path)) < 0) return false;
    each_line(fd, is_shared, buffer, size, visit, context);
    if (!is_shared) SYSCALL(close, fd);
    return true;
}

struct mapping_visitor {
    bool (*visit)(void *context, const struct mapping *mapping);
    void *context;
};

static bool parse_mapping(void *argument, char *line) {
    const struct mapping_visitor *visitor = argument;
    struct mapping mapping;
    return !mapping_parse(line, &mapping) || visitor->visit(visitor->context, &mapping);
}

bool proc_each_mapping(bool (*visit)(void *context, const struct mapping *mapping), void *context) {
    char buffer[OS_PATH_MAX + 128] = "";
    struct mapping_visitor visitor = {visit, context};
    /* /proc/self is empty once the main thread has ended. */
    return proc_each_line("/proc/thread-self/maps", buffer, sizeof buffer, parse_mapping, &visitor);
}
