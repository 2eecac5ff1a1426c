/* The file grows by being mapped with a larger size, which takes its disk space at once. Its handle
 * stays open for writing, and so tells a reader that the process is alive; a program never sees a
 * handle that it did not ask for, as it would a descriptor. */
#include "runtime/os/file.h"

#include <errno.h>
#include <string.h>

#include "runtime/os/windows/system.h"

enum { GRANULE = 64 << 10, FIRST_WINDOW = 256 << 10 };

static int as_errno(DWORD error) {
    switch (error) {
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS: return EEXIST;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY:
    case ERROR_COMMITMENT_LIMIT: return ENOMEM;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL: return ENOSPC;
    case ERROR_ACCESS_DENIED: return EACCES;
    default: return EIO;
    }
}

static HANDLE create_exclusively(const wchar_t *path) {
    return CreateFileW(path, GENERIC_READ | GENERIC_WRITE,
                       FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL, CREATE_NEW,
                       FILE_ATTRIBUTE_NORMAL, NULL);
}

static void create_directory_of(wchar_t *path) {
    wchar_t *slash = wcsrchr(path, L'\\');
    if (!slash) return;
    *slash = L'\0';
    CreateDirectoryW(path, NULL);
    *slash = L'\\';
}

int os_file_create(struct os_file *file) {
    KEEP_LAST_ERROR;
    wchar_t path[OS_PATH_MAX];
    if (!path_from_utf8(file->path, path)) return ENAMETOOLONG;
    HANDLE handle = create_exclusively(path);
    if (handle == INVALID_HANDLE_VALUE && GetLastError() == ERROR_PATH_NOT_FOUND) {
        create_directory_of(path);
        handle = create_exclusively(path);
    }
    file->identity = (uintptr_t)handle;
    return handle == INVALID_HANDLE_VALUE ? as_errno(GetLastError()) : 0;
}

/* Each window is then memory of its own. */
int os_file_create_unnamed(struct os_file *file) {
    file->path[0] = '\0';
    file->identity = (uintptr_t)INVALID_HANDLE_VALUE;
    return 0;
}

void os_file_describe_writer(const struct os_file *file, struct profile_writer *writer) {
    (void)file, (void)writer;
}

bool os_file_name_was_taken(int failure) { return failure == EEXIST; }
bool os_file_lacks_memory(int failure) { return failure == ENOMEM; }

/* It overlaps the last one, so that no piece is split between two. */
static int open_window(struct os_file *file, uint64_t least_end) {
    if (file->window_count == OS_FILE_WINDOWS) return EFBIG;
    uint64_t offset = file->used & ~(uint64_t)(GRANULE - 1);
    uint64_t end = round_up(least_end + larger(FIRST_WINDOW, file->used / 4), GRANULE);
    HANDLE section = CreateFileMappingW((HANDLE)file->identity, NULL, PAGE_READWRITE,
                                        (DWORD)(end >> 32), (DWORD)end, NULL);
    if (!section) return as_errno(GetLastError());
    char *start =
        MapViewOfFile(section, FILE_MAP_WRITE, (DWORD)(offset >> 32), (DWORD)offset, end - offset);
    int failure = start ? 0 : as_errno(GetLastError());
    CloseHandle(section);
    if (failure) return failure;
    file->windows[file->window_count++] =
        (struct os_file_window){.start = start, .offset = offset, .size = end - offset};
    file->size = file->reserved = end;
    file->shared_page = file->windows[0].start; /* where the counters are */
    return 0;
}

int os_file_reserve(struct os_file *file, size_t size) {
    KEEP_LAST_ERROR;
    return file->used + size > file->size ? open_window(file, file->used + size) : 0;
}

int os_file_append(struct os_file *file, size_t size, void **out) {
    int failure = os_file_reserve(file, size);
    if (failure) return failure;
    const struct os_file_window *window = &file->windows[file->window_count - 1];
    *out = window->start + (file->used - window->offset);
    file->used += size;
    return 0;
}

/* A mapped file cannot be cut, and nothing forks. */
void os_file_trim(struct os_file *file) { (void)file; }
void os_file_cover(struct os_file *file) { (void)file; }
