/* proc.h: the runtime's one reader of /proc and /sys. format/os/linux/proc.h parses the text.
 *
 * Context: any, including signal handlers and the helper that stops threads. It uses no stdio, heap
 * or thread-local variable, and no system calls but openat, read, pread64, getdents64, fstat and
 * close. Buffers are the caller's, except where the size of one on the stack is given. */
#pragma once
#include "format/os/linux/proc.h"
#include "runtime/util/compiler.h"

struct proc_path {
    char text[48];
};

/* For example, "/proc/", 7 and "/stat" give "/proc/7/stat". */
struct proc_path proc_path_of(const char *before, uint64_t id, const char *after);

/* Reads the start of a file, and terminates it. `path` may be relative to `directory`. Returns the
 * length, which is 0 if reading failed, or a negative errno if the file could not be opened. */
long proc_read_at(long directory, const char *path, char *buffer, size_t size);
long proc_read(const char *path, char *buffer, size_t size);

/* Calls `visit` with each line of a file, without its newline, until it returns false. Lines too
 * long for the buffer are skipped. False if the file cannot be opened, even through kept_files.h.
 */
bool proc_each_line(const char *path, char *buffer, size_t size,
                    bool (*visit)(void *context, char *line), void *context);

/* The same for the process's mappings. Uses OS_PATH_MAX bytes of stack and a little more. */
bool proc_each_mapping(bool (*visit)(void *context, const struct mapping *mapping), void *context);

/* A "Name:\tvalue" line of a file such as status or fdinfo. */
struct proc_field {
    const char *name; /* with its colon */
    bool is_hexadecimal;
    /* The results. Both stay 0 if there is no such line. */
    char first_letter;
    uint64_t value;
};

/* Fills in the fields, in one pass over the file. Uses 512 bytes of stack. */
void proc_read_fields(const char *path, struct proc_field *fields, size_t count);

/* The process's sizes from statm, in bytes. All are 0 if it cannot be read. */
struct proc_sizes {
    uint64_t mapped, resident, data_and_stack;
};

struct proc_sizes proc_read_sizes(void);

/* Lists the processes in /proc, or the threads in /proc/PID/task. The caller sets the first three
 * members, and `buffer` is aligned to 8 bytes. */
struct proc_listing {
    long fd;
    char *buffer;
    size_t capacity;
    long size, at; /* `size` is negative after a failure */
};

/* 0 at the end, or on failure. */
uint32_t proc_next_id(struct proc_listing *listing);
