#include "runtime/os/linux/proc/proc.h"

#include <dirent.h>

#include "runtime/os/linux/proc/kept_files.h"
#include "runtime/os/linux/syscall.h"
#include "runtime/os/os.h"
#include "runtime/util/text.h"

struct proc_path proc_path_of(const char *before, uint64_t id, const char *after) {
    struct proc_path path;
    struct text text = text_in(path.text, sizeof path.text);
    text_add(&text, before);
    text_add_number(&text, id);
    text_add(&text, after);
    return path;
}

long proc_read_at(long directory, const char *path, char *buffer, size_t size) {
    long fd = open_to_read_at(directory, path);
    long length = fd < 0 ? 0 : SYSCALL(read, fd, buffer, size - 1);
    if (length < 0) length = 0;
    buffer[length] = '\0';
    if (fd < 0) return fd;
    SYSCALL(close, fd);
    return length;
}

long proc_read(const char *path, char *buffer, size_t size) {
    return proc_read_at(AT_FDCWD, path, buffer, size);
}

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

struct field_search {
    struct proc_field *fields;
    size_t count, found;
};

static bool match_fields(void *argument, char *line) {
    struct field_search *search = argument;
    for (struct proc_field *field = search->fields; field < search->fields + search->count;
         field++) {
        const char *at = text_after(line, field->name);
        if (!at) continue;
        field->first_letter = at[strspn(at, " \t")];
        field->value = proc_number(&at, field->is_hexadecimal ? 16 : 10);
        search->found++;
    }
    return search->found < search->count;
}

void proc_read_fields(const char *path, struct proc_field *fields, size_t count) {
    char buffer[512];
    proc_each_line(path, buffer, sizeof buffer, match_fields,
                   &(struct field_search){fields, count, 0});
}

struct proc_sizes proc_read_sizes(void) {
    enum { MAPPED, RESIDENT, SHARED, TEXT, LIBRARIES, DATA_AND_STACK, FIELDS };
    char buffer[160];
    proc_read("/proc/thread-self/statm", buffer, sizeof buffer);
    uint64_t bytes[FIELDS];
    const char *at = buffer;
    for (size_t i = 0; i < FIELDS; i++) bytes[i] = proc_number(&at, 10) * os_page_size();
    return (struct proc_sizes){bytes[MAPPED], bytes[RESIDENT], bytes[DATA_AND_STACK]};
}

uint32_t proc_next_id(struct proc_listing *listing) {
    for (;;) {
        if (listing->at >= listing->size) {
            listing->at = 0;
            listing->size = SYSCALL(getdents64, listing->fd, listing->buffer, listing->capacity);
            if (listing->size <= 0) return 0;
        }
        const struct dirent64 *entry = (const void *)(listing->buffer + listing->at);
        listing->at += entry->d_reclen;
        const char *digits = entry->d_name;
        uint32_t id = (uint32_t)proc_number(&digits, 10);
        if (id) return id;
    }
}
