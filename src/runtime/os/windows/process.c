#include <errno.h>

#include "runtime/os/windows/system.h"
#include "runtime/util/text.h"

#include <psapi.h>

enum { NS_PER_SECOND = 1000000000, MAX_BYTES_PER_UNIT = 3 };
#define TICKS_BEFORE_1970 UINT64_C(116444736000000000)

static os_allocator *allocate;
static char *nothing[1];
static char **arguments = nothing, **environment = nothing;
static wchar_t own_path[OS_PATH_MAX];

int *_errno(void) { return (int *)((char *)current_teb() + ARCH_TEB_LAST_ERROR); }

void to_utf8(const wchar_t *text, size_t length, char *out, size_t size) {
    KEEP_LAST_ERROR;
    out[WideCharToMultiByte(CP_UTF8, 0, text, (int)length, out, (int)size - 1, NULL, NULL)] = '\0';
}

void path_to_utf8(const wchar_t *path, size_t length, char *out, size_t size) {
    to_utf8(path, length, out, size);
    for (; *out; out++)
        if (*out == '\\') *out = '/';
}

bool path_from_utf8(const char *path, wchar_t out[OS_PATH_MAX]) {
    static const wchar_t unlimited[] = L"\\\\?\\";
    const size_t prefix = COUNT_OF(unlimited) - 1;
    wchar_t given[OS_PATH_MAX];
    if (!MultiByteToWideChar(CP_UTF8, 0, path, -1, given, OS_PATH_MAX)) return false;
    size_t length = GetFullPathNameW(given, OS_PATH_MAX, out, NULL);
    if (!length || length + prefix >= OS_PATH_MAX) return false;
    if (length >= MAX_PATH / 2 && out[1] == L':') {
        memmove(out + prefix, out, (length + 1) * sizeof *out);
        memcpy(out, unlimited, prefix * sizeof *out);
    }
    return true;
}

bool os_path_is_absolute(const char *path) {
    return path[0] == '/' || path[0] == '\\' || (path[0] && path[1] == ':');
}

static char *copy_in_utf8(const wchar_t *text, size_t length) {
    size_t size = MAX_BYTES_PER_UNIT * length + 2;
    char *copy = allocate(size);
    if (copy) to_utf8(text, length, copy, size);
    return copy;
}

static bool is_blank(char c) { return c == ' ' || c == '\t'; }

/* Unquotes one word in place, as the C runtime does, and gives what follows it. Backslashes are
 * special only before a quote, and never in the program's name. */
static char *end_word(char *at, bool is_program) {
    char *to = at;
    for (bool is_quoted = false; *at && (is_quoted || !is_blank(*at)); at++) {
        size_t slashes = is_program ? 0 : strspn(at, "\\");
        bool is_escape = at[slashes] == '"';
        for (size_t i = 0; i < (is_escape ? slashes / 2 : slashes); i++) *to++ = '\\';
        at += slashes;
        if (slashes && !is_escape)
            at--;
        else if (!is_escape || slashes % 2)
            *to++ = *at;
        else if (is_quoted && at[1] == '"' && !is_program)
            *to++ = *++at;
        else
            is_quoted = !is_quoted;
    }
    at += *at != '\0';
    *to = '\0';
    return at;
}

static void read_arguments(void) {
    size_t length = (size_t)lstrlenW(GetCommandLineW());
    char *at = copy_in_utf8(GetCommandLineW(), length);
    char **words = allocate((length / 2 + 2) * sizeof *words);
    if (!at || !words) return;
    for (arguments = words; *(at += strspn(at, " \t")); words++) {
        *words = at;
        at = end_word(at, words == arguments);
    }
}

static char **list_strings(char **list, const char *at) {
    for (; *at; at += strlen(at) + 1) *list++ = (char *)at;
    return list;
}

static size_t count_strings(const char *at) {
    size_t count = 0;
    for (; *at; at += strlen(at) + 1) count++;
    return count;
}

/* Of two entries with one name the later counts, so the environment overrides the payload. */
static void read_environment(const char *inherited) {
    wchar_t *block = GetEnvironmentStringsW();
    size_t length = 0;
    while (block && block[length]) length += (size_t)lstrlenW(block + length) + 1;
    const char *own = copy_in_utf8(block, length);
    if (block) FreeEnvironmentStringsW(block);
    char **list =
        own ? allocate((count_strings(inherited) + count_strings(own) + 1) * sizeof *list) : NULL;
    if (!list) return;
    list_strings(list_strings(list, inherited), own);
    environment = list;
}

void os_start(os_allocator *allocator) {
    allocate = allocator;
    GetModuleFileNameW((HMODULE)os_module_at((uintptr_t)os_start), own_path, OS_PATH_MAX);
    read_arguments();
    read_environment(payload_open());
}

const wchar_t *runtime_path(void) { return own_path; }
char *const *os_arguments(void) { return arguments; }
char *const *os_environment(void) { return environment; }

uint64_t os_monotonic_ns(void) {
    LARGE_INTEGER count;
    LARGE_INTEGER frequency;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&frequency);
    return (uint64_t)(count.QuadPart / frequency.QuadPart * NS_PER_SECOND +
                      count.QuadPart % frequency.QuadPart * NS_PER_SECOND / frequency.QuadPart);
}

uint64_t os_unix_ns(void) {
    FILETIME now;
    GetSystemTimePreciseAsFileTime(&now);
    return (((uint64_t)now.dwHighDateTime << 32 | now.dwLowDateTime) - TICKS_BEFORE_1970) * 100;
}

uint32_t os_process_id(void) { return GetCurrentProcessId(); }

bool os_sees_children_end(void) { return false; }

uint32_t os_parent_id(void) {
    PROCESS_BASIC_INFORMATION basics = {0};
    NtQueryInformationProcess(GetCurrentProcess(), ProcessBasicInformation, &basics, sizeof basics,
                              NULL);
    return (uint32_t)basics.InheritedFromUniqueProcessId;
}

/* Asking the system might load a library, which a DLL must not do as it starts. */
void os_host_name(char *out, size_t size) {
    struct text name = text_in(out, size);
    for (char *const *entry = environment; *entry && !name.length; entry++)
        if (text_value_of(*entry, "COMPUTERNAME"))
            text_add(&name, text_value_of(*entry, "COMPUTERNAME"));
}

void os_executable_path(char *out, size_t size) {
    const UNICODE_STRING *path = loader_path_of((os_module)os_executable_extent().start);
    path_to_utf8(path->Buffer, path->Length / sizeof(wchar_t), out, size);
}

void os_working_directory(char *out, size_t size) {
    wchar_t path[OS_PATH_MAX];
    size_t length = GetCurrentDirectoryW(OS_PATH_MAX, path);
    path_to_utf8(path, length < OS_PATH_MAX ? length : 0, out, size);
}

uint64_t os_resident_peak(void) {
    KEEP_LAST_ERROR;
    PROCESS_MEMORY_COUNTERS counters = {0};
    K32GetProcessMemoryInfo(GetCurrentProcess(), &counters, sizeof counters);
    return counters.PeakWorkingSetSize;
}
