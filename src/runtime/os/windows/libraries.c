#include "runtime/os/libraries.h"

#include "runtime/os/mutex.h"
#include "runtime/os/windows/system.h"
#include "runtime/util/text.h"

_Static_assert(sizeof(os_mutex) == sizeof(CRITICAL_SECTION), "it stands for one");

static const wchar_t *const c_runtimes[] = {L"msvcrt.dll", L"ucrtbase.dll"};
static int *(*errno_finders[COUNT_OF(c_runtimes)])(void);

/* They have started by now, so they are safe to call, and are kept from being unloaded. */
static void find_c_runtimes(void) {
    HMODULE runtime;
    for (size_t i = 0; i < COUNT_OF(c_runtimes); i++)
        if (GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN, c_runtimes[i], &runtime))
            STORE_RELEASE(errno_finders[i], os_module_function(runtime, "_errno"));
}

void errnos_find(struct errnos *errnos) {
    KEEP_LAST_ERROR;
    for (size_t i = 0; i < COUNT_OF(c_runtimes); i++)
        errnos->places[i] = LOAD_ACQUIRE(errno_finders[i]) ? errno_finders[i]() : NULL;
    errnos_read(errnos);
}

void errnos_read(struct errnos *errnos) {
    for (size_t i = 0; i < COUNT_OF(c_runtimes); i++)
        if (errnos->places[i]) errnos->values[i] = *errnos->places[i];
}

/* Only if it has changed: the call may be the one that frees the thread's errno. */
void errnos_put_back(const struct errnos *errnos) {
    for (size_t i = 0; i < COUNT_OF(c_runtimes); i++)
        if (errnos->places[i] && *errnos->places[i] != errnos->values[i])
            *errnos->places[i] = errnos->values[i];
}

static const char *why_not(const char *path, DWORD error) {
    static char buffer[512];
    struct text text = text_in(buffer, sizeof buffer);
    text_add_bytes(&text, path, strnlen(path, 300));
    if (error == ERROR_MOD_NOT_FOUND) {
        text_add(&text, ", or a DLL that it needs, was not found");
    } else if (error == ERROR_BAD_EXE_FORMAT) {
        text_add(&text, " is not a DLL for x86-64");
    } else {
        text_add(&text, " failed to load, with Windows error ");
        text_add_number(&text, error);
    }
    return buffer;
}

/* The DLLs that it needs may lie beside it. */
void *os_library_open(const char *path, const char **failure) {
    static wchar_t full[OS_PATH_MAX];
    DWORD mode = 0;
    SetThreadErrorMode(SEM_FAILCRITICALERRORS, &mode);
    HMODULE library = path_from_utf8(path, full)
                          ? LoadLibraryExW(full, NULL, LOAD_WITH_ALTERED_SEARCH_PATH)
                          : NULL;
    if (!library) *failure = why_not(path, GetLastError());
    if (library) find_c_runtimes();
    SetThreadErrorMode(mode, NULL);
    return library;
}

void *os_library_symbol(void *library, const char *name) {
    return (void *)GetProcAddress(library, name);
}

void os_mutex_start(os_mutex *mutex) { InitializeCriticalSection((CRITICAL_SECTION *)mutex); }

struct os_plugin os_load_plugin(const char *path, const char *symbol) {
    (void)path, (void)symbol;
    return (struct os_plugin){.failure = "plugins run only on Linux"};
}
