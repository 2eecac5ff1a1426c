/* inject.h: getting cairn.dll into a process that was created suspended. The launcher uses it for
 * the command, and the runtime for the programs that the command starts.
 *
 * The best way is to make cairn.dll the program's first import: it then starts before every other
 * DLL, and sees what they allocate as they do. The other way is a call to LoadLibrary, queued for
 * the first thread, which makes it after those DLLs have started and before the entry point. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <windows.h>
#include <winternl.h>

#define PAYLOAD_MAGIC "cairn's parcel 1"

enum { PAYLOAD_PATH_SIZE = 1024, PAYLOAD_IMPORT_SIZE = 240, MAX_IMPORTED_DLLS = 4096 };

/* Starts an allocation of its own in the new process. The settings follow, as NAME=value strings
 * that end with an empty one, and then the longer list of imports. */
struct payload {
    char magic[16];
    /* The runtime puts these back in the program's header, if `new_imports` is not 0. */
    IMAGE_DATA_DIRECTORY imports, bound_imports;
    uint32_t new_imports;
    uint64_t names[2], slots[2];
    char import[PAYLOAD_IMPORT_SIZE];
    wchar_t path[PAYLOAD_PATH_SIZE];
};

enum inject_result { INJECT_DONE, INJECT_NOT_X86_64, INJECT_REFUSED };

struct remote_image {
    HANDLE process;
    char *base, *headers_at;
    IMAGE_NT_HEADERS64 headers;
    size_t import_count; /* 0 if the list cannot be replaced */
};

/* `size` bytes that a 32-bit offset from `base` can reach, above `end`; NULL if there is no room.
 */
static inline char *allocate_above(HANDLE process, const char *base, const char *end, size_t size) {
    const uintptr_t granule = 64 << 10;
    MEMORY_BASIC_INFORMATION region;
    for (uintptr_t at = (uintptr_t)end;; at = (uintptr_t)region.BaseAddress + region.RegionSize) {
        at = (at + granule - 1) & ~(granule - 1);
        if (at + size - (uintptr_t)base > INT32_MAX ||
            !VirtualQueryEx(process, (void *)at, &region, sizeof region))
            return NULL;
        if (region.State == MEM_FREE &&
            VirtualAllocEx(process, (void *)at, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE))
            return (char *)at;
    }
}

static inline bool remote_read(HANDLE process, const void *from, void *to, size_t size) {
    return ReadProcessMemory(process, from, to, size, NULL);
}

static inline bool remote_append(HANDLE process, char **to, const void *from, size_t size) {
    *to += size;
    return WriteProcessMemory(process, *to - size, from, size, NULL);
}

static inline bool remote_image_read(struct remote_image *image) {
    __typeof__(&NtQueryInformationProcess) query =
        (void *)GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "NtQueryInformationProcess");
    PROCESS_BASIC_INFORMATION basics;
    IMAGE_DOS_HEADER stub;
    if (!query || query(image->process, ProcessBasicInformation, &basics, sizeof basics, NULL) ||
        !remote_read(image->process, &basics.PebBaseAddress->Reserved3[1], &image->base,
                     sizeof image->base) ||
        !remote_read(image->process, image->base, &stub, sizeof stub))
        return false;
    image->headers_at = image->base + stub.e_lfanew;
    return remote_read(image->process, image->headers_at, &image->headers, sizeof image->headers);
}

static inline bool remote_import(const struct remote_image *image, size_t index,
                                 IMAGE_IMPORT_DESCRIPTOR *out) {
    DWORD first =
        image->headers.OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
    return first &&
           remote_read(image->process, image->base + first + index * sizeof *out, out, sizeof *out);
}

/* The loader ignores a .NET program's imports. Without a directory of import slots, it makes
 * writable the section that holds the list, and a list outside the image is in none. */
static inline size_t count_replaceable_imports(const struct remote_image *image) {
    const IMAGE_OPTIONAL_HEADER64 *header = &image->headers.OptionalHeader;
    if (header->Magic != IMAGE_NT_OPTIONAL_HDR64_MAGIC ||
        header->NumberOfRvaAndSizes <= IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR ||
        header->DataDirectory[IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR].VirtualAddress ||
        !header->DataDirectory[IMAGE_DIRECTORY_ENTRY_IAT].Size)
        return 0;
    IMAGE_IMPORT_DESCRIPTOR import;
    for (size_t count = 0; count < MAX_IMPORTED_DLLS && remote_import(image, count, &import);
         count++)
        if (!import.Name || !import.FirstThunk) return count;
    return 0;
}

static inline bool copy_if_ascii(const wchar_t *path, char out[PAYLOAD_IMPORT_SIZE]) {
    for (size_t i = 0; i < PAYLOAD_IMPORT_SIZE && path[i] < 0x80; i++)
        if (!(out[i] = (char)path[i])) return true;
    return false;
}

/* An import is named in whatever code page the program has, so only ASCII is safe. */
static inline bool name_import(struct payload *payload) {
    wchar_t brief[PAYLOAD_IMPORT_SIZE];
    return copy_if_ascii(payload->path, payload->import) ||
           (GetShortPathNameW(payload->path, brief, PAYLOAD_IMPORT_SIZE) - 1 <
                PAYLOAD_IMPORT_SIZE - 1 &&
            copy_if_ascii(brief, payload->import));
}

static inline bool replace_imports(struct remote_image *image, const char *payload, char *list) {
    IMAGE_DATA_DIRECTORY directory = {
        (DWORD)(list - image->base),
        (DWORD)((image->import_count + 2) * sizeof(IMAGE_IMPORT_DESCRIPTOR))};
    DWORD at = (DWORD)(payload - image->base);
    IMAGE_IMPORT_DESCRIPTOR import = {.OriginalFirstThunk = at + offsetof(struct payload, names),
                                      .Name = at + offsetof(struct payload, import),
                                      .FirstThunk = at + offsetof(struct payload, slots)};
    if (!remote_append(image->process, &list, &import, sizeof import)) return false;
    for (size_t i = 0; i < image->import_count; i++)
        if (!remote_import(image, i, &import) ||
            !remote_append(image->process, &list, &import, sizeof import))
            return false;

    IMAGE_DATA_DIRECTORY *directories = image->headers.OptionalHeader.DataDirectory;
    directories[IMAGE_DIRECTORY_ENTRY_IMPORT] = directory;
    directories[IMAGE_DIRECTORY_ENTRY_BOUND_IMPORT] = (IMAGE_DATA_DIRECTORY){0};
    size_t size = sizeof image->headers;
    DWORD access;
    if (!VirtualProtectEx(image->process, image->headers_at, size, PAGE_READWRITE, &access))
        return false;
    bool done = WriteProcessMemory(image->process, image->headers_at, &image->headers, size, NULL);
    VirtualProtectEx(image->process, image->headers_at, size, access, &access);
    return done;
}

static inline bool write_payload(HANDLE process, char *at, const struct payload *payload,
                                 char *const *settings) {
    bool written = remote_append(process, &at, payload, sizeof *payload);
    for (; written && settings && *settings; settings++)
        written = remote_append(process, &at, *settings, strlen(*settings) + 1);
    return written;
}

/* `child` was created with CREATE_SUSPENDED, and stays suspended. `dll` is a full path with
 * backslashes. `settings` is NULL, or ends with NULL; the runtime uses it where the environment has
 * lost them. A process that cannot load an import dies, so `is_trusted` says that it has the
 * caller's own rights and policies. After INJECT_REFUSED, GetLastError says why. */
static inline enum inject_result inject_runtime(const PROCESS_INFORMATION *child,
                                                const wchar_t *dll, char *const *settings,
                                                bool is_trusted) {
    struct remote_image image = {.process = child->hProcess};
    BOOL is_32_bit = FALSE;
    if (IsWow64Process(image.process, &is_32_bit) && is_32_bit) return INJECT_NOT_X86_64;
    struct payload payload = {.magic = PAYLOAD_MAGIC,
                              .names = {IMAGE_ORDINAL_FLAG64 | 1},
                              .slots = {IMAGE_ORDINAL_FLAG64 | 1}};
    if (lstrlenW(dll) >= PAYLOAD_PATH_SIZE) {
        SetLastError(ERROR_FILENAME_EXCED_RANGE);
        return INJECT_REFUSED;
    }
    lstrcpynW(payload.path, dll, PAYLOAD_PATH_SIZE);
    if (!remote_image_read(&image)) return INJECT_REFUSED;
    if (is_trusted && name_import(&payload)) image.import_count = count_replaceable_imports(&image);

    size_t list_offset = sizeof payload + 1;
    for (size_t i = 0; settings && settings[i]; i++) list_offset += strlen(settings[i]) + 1;
    list_offset = (list_offset + 15) & ~(size_t)15;
    size_t size = list_offset + (image.import_count + 2) * sizeof(IMAGE_IMPORT_DESCRIPTOR);
    const IMAGE_OPTIONAL_HEADER64 *header = &image.headers.OptionalHeader;
    char *at = image.import_count ? allocate_above(image.process, image.base,
                                                   image.base + header->SizeOfImage, size)
                                  : NULL;
    if (at) {
        payload.imports = header->DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT];
        payload.bound_imports = header->DataDirectory[IMAGE_DIRECTORY_ENTRY_BOUND_IMPORT];
        payload.new_imports = (uint32_t)(at + list_offset - image.base);
    } else {
        at = VirtualAllocEx(image.process, NULL, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
    }
    if (!at || !write_payload(image.process, at, &payload, settings)) return INJECT_REFUSED;
    if (payload.new_imports && replace_imports(&image, at, at + list_offset)) return INJECT_DONE;
    /* kernel32.dll lies at the same address in every process. */
    FARPROC load = GetProcAddress(GetModuleHandleW(L"kernel32.dll"), "LoadLibraryW");
    return QueueUserAPC((PAPCFUNC)(void *)load, child->hThread,
                        (ULONG_PTR)at + offsetof(struct payload, path))
               ? INJECT_DONE
               : INJECT_REFUSED;
}
