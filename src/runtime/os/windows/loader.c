/* The modules that are loaded. The loader's own list can be read only under its lock, so this is a
 * copy, kept current by its notifications. They come before a DLL's first instruction runs, and
 * after its last. */
#include "runtime/os/windows/system.h"

enum { MAX_MODULES = 4096, DLL_LOADED = 1 };

/* LDR_DLL_NOTIFICATION_DATA, which no header declares. */
struct notification {
    ULONG flags;
    const UNICODE_STRING *path, *name;
    void *base;
    ULONG size;
};
typedef void notified(ULONG reason, const struct notification *notification, void *context);

static struct loaded {
    uintptr_t start; /* 0: vacant */
    size_t size;
    UNICODE_STRING path;
} loaded[MAX_MODULES];
static size_t count;
static os_module ntdll;
static void (*on_load)(os_module module), (*on_unload)(os_module module);
static BOOLEAN (*is_shutting_down)(void);

static struct loaded *entry_at(uintptr_t address) {
    for (size_t i = 0, end = LOAD_ACQUIRE(count); i < end; i++) {
        uintptr_t start = LOAD_ACQUIRE(loaded[i].start);
        if (start && address - start < loaded[i].size && LOAD_ACQUIRE(loaded[i].start) == start)
            return &loaded[i];
    }
    return NULL;
}

os_module os_module_at(uintptr_t address) {
    const struct loaded *entry = entry_at(address);
    return entry ? (os_module)entry->start : NULL;
}

const UNICODE_STRING *loader_path_of(os_module module) {
    const struct loaded *entry = entry_at((uintptr_t)module);
    return entry ? &entry->path : NULL;
}

static bool has_name(const struct loaded *entry, const wchar_t *name) {
    size_t length = entry->path.Length / sizeof(wchar_t);
    size_t tail = wcslen(name);
    const wchar_t *end = entry->path.Buffer + length;
    return length > tail && *(end - tail - 1) == L'\\' && _wcsnicmp(end - tail, name, tail) == 0;
}

os_module loader_module_named(const wchar_t *name) {
    for (const struct loaded *entry = loaded; entry < loaded + count; entry++)
        if (entry->start && has_name(entry, name)) return (os_module)entry->start;
    return NULL;
}

void loader_each_module(void (*visit)(os_module module)) {
    for (const struct loaded *entry = loaded; entry < loaded + count; entry++)
        if (entry->start) visit((os_module)entry->start);
}

static void add(os_module module, const UNICODE_STRING *path) {
    if (entry_at((uintptr_t)module)) return;
    size_t index = 0;
    while (index < count && loaded[index].start) index++;
    if (index == MAX_MODULES) return;
    loaded[index].size = image_headers(module)->OptionalHeader.SizeOfImage;
    loaded[index].path = *path;
    STORE_RELEASE(loaded[index].start, (uintptr_t)module);
    STORE_RELEASE(count, larger(count, index + 1));
}

/* Nothing is unmapped at exit, and its code may still be on the stack. */
static void on_notification(ULONG reason, const struct notification *notification, void *unused) {
    KEEP_LAST_ERROR;
    (void)unused;
    if (reason == DLL_LOADED) {
        add(notification->base, notification->path);
        on_load(notification->base);
    } else if (!is_shutting_down || !is_shutting_down()) {
        struct loaded *entry = entry_at((uintptr_t)notification->base);
        if (entry) STORE_RELEASE(entry->start, 0);
        on_unload(notification->base);
    }
}

void loader_start(void (*after_load)(os_module module), void (*before_unload)(os_module module)) {
    on_load = after_load;
    on_unload = before_unload;
    const LIST_ENTRY *head = &current_teb()->ProcessEnvironmentBlock->Ldr->InMemoryOrderModuleList;
    for (const LIST_ENTRY *link = head->Flink; link != head; link = link->Flink) {
        const LDR_DATA_TABLE_ENTRY *entry =
            CONTAINING_RECORD(link, LDR_DATA_TABLE_ENTRY, InMemoryOrderLinks);
        add(entry->DllBase, &entry->FullDllName);
    }
    ntdll = loader_module_named(L"ntdll.dll");
    is_shutting_down = NTDLL_FUNCTION("RtlDllShutdownInProgress");
    NTSTATUS(*subscribe)
    (ULONG, notified *, void *, void **) = NTDLL_FUNCTION("LdrRegisterDllNotification");
    void *cookie;
    if (subscribe) subscribe(0, on_notification, NULL, &cookie);
}

os_module os_system_library(void) { return ntdll; }
bool os_modules_need_no_lock(void) { return true; }
bool os_runtime_came_late(void) { return false; }

/* The loader's frees do not come through the hooks. */
struct address_range os_loader_extent(void) {
    return (struct address_range){0};
}

/* An import names its DLL, so there is no order of search in which one definition hides another. */
void *os_next_function(const char *name) { return NTDLL_FUNCTION(name); }

os_module os_module_hiding(const char *name) {
    (void)name;
    return NULL;
}
