/* file.h: a file that grows and is written through shared memory, with no descriptor kept open.
 * It is locked for as long as the process lives, if its file system allows, and no forked child
 * inherits its memory or lock.
 * Context: one thread at a time. Failures are errno values; no call raises a signal. */
#pragma once
#include "format/profile.h"
#include "runtime/os/os.h"

enum { OS_FILE_WINDOWS = 512 };

struct os_file {
    char path[OS_PATH_MAX];
    uint64_t identity;
    uint64_t size;     /* as the file system gives it: mostly a hole */
    uint64_t reserved; /* bytes that have disk blocks */
    uint64_t used;
    struct os_file_window {
        char *start;
        uint64_t offset, size;
        bool is_covered;
    } windows[OS_FILE_WINDOWS];
    size_t window_count;
    /* The first page once more. Forked children do inherit this one, and it holds no lock. */
    char *shared_page;
    bool keeps_lock, is_copy_on_write, refuses_mapping; /* what its file system does */
    bool is_overwritten; /* that was asked not to copy this file's pages */
};

/* Creates `file->path`, and its directory if that is missing. Fails if the name is taken. */
int os_file_create(struct os_file *file);
/* A file in memory, which ends with the process. */
int os_file_create_unnamed(struct os_file *file);
/* Fills in a zeroed record, unless the lock tells readers that the process lives. */
void os_file_describe_writer(const struct os_file *file, struct profile_writer *writer);
bool os_file_name_was_taken(int failure);
bool os_file_lacks_memory(int failure);
/* The next `size` bytes, zeroed, and safe to write even when the disk fills up. */
int os_file_append(struct os_file *file, size_t size, void **out);
/* After this, appending `size` bytes in all needs no system call. */
int os_file_reserve(struct os_file *file, size_t size);
/* Cuts off most of the hole. The file can still grow. */
void os_file_trim(struct os_file *file);
/* Unmaps a file to which nothing was appended. */
void os_file_abandon(struct os_file *file);
/* In a forked child, maps scratch memory over the addresses that the parent's file had. */
void os_file_cover(struct os_file *file);
