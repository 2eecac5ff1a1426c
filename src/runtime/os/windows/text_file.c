#include "runtime/os/text_file.h"

#include "runtime/os/windows/system.h"

static struct os_text read_whole(HANDLE file, size_t most, os_allocator *allocate) {
    LARGE_INTEGER size;
    if (GetFileType(file) != FILE_TYPE_DISK || !GetFileSizeEx(file, &size))
        return (struct os_text){.failure = "it is not a regular file"};
    if ((uint64_t)size.QuadPart > most) return (struct os_text){.failure = "it is too large"};
    char *text = allocate(size.LowPart + 1);
    DWORD got = 0;
    if (!text) return (struct os_text){.failure = "there was no memory for it"};
    if (!ReadFile(file, text, size.LowPart, &got, NULL) || got != size.LowPart)
        return (struct os_text){.failure = "reading it failed"};
    return (struct os_text){.text = text};
}

struct os_text os_read_text(const char *path, size_t most, os_allocator *allocate) {
    KEEP_LAST_ERROR;
    wchar_t wide[OS_PATH_MAX];
    HANDLE file = INVALID_HANDLE_VALUE;
    if (path_from_utf8(path, wide))
        file =
            CreateFileW(wide, GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                        NULL, OPEN_EXISTING, FILE_ATTRIBUTE_NORMAL, NULL);
    if (file == INVALID_HANDLE_VALUE) return (struct os_text){.failure = "it could not be opened"};
    struct os_text text = read_whole(file, most, allocate);
    CloseHandle(file);
    return text;
}
