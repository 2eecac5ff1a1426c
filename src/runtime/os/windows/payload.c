/* The receiving end of format/os/windows/inject.h. */
#include "format/os/windows/inject.h"
#include "runtime/os/windows/system.h"

static void restore_imports(const struct payload *payload) {
    const IMAGE_NT_HEADERS64 *headers = image_headers((os_module)os_executable_extent().start);
    IMAGE_DATA_DIRECTORY *directories =
        (IMAGE_DATA_DIRECTORY *)headers->OptionalHeader.DataDirectory;
    size_t size = sizeof headers->OptionalHeader.DataDirectory;
    DWORD access;
    if (!payload->new_imports ||
        directories[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress != payload->new_imports ||
        !VirtualProtect(directories, size, PAGE_READWRITE, &access))
        return;
    directories[IMAGE_DIRECTORY_ENTRY_IMPORT] = payload->imports;
    directories[IMAGE_DIRECTORY_ENTRY_BOUND_IMPORT] = payload->bound_imports;
    VirtualProtect(directories, size, access, &access);
}

/* A launcher that is itself being profiled sends a second payload, which lies above the first and
 * must be undone before it. */
static const char *open_from(const char *at) {
    MEMORY_BASIC_INFORMATION region;
    for (; VirtualQuery(at, &region, sizeof region); at += region.RegionSize) {
        const struct payload *payload = region.AllocationBase;
        if (region.BaseAddress != payload || region.State != MEM_COMMIT ||
            region.Type != MEM_PRIVATE || region.Protect != PAGE_READWRITE ||
            memcmp(payload->magic, PAYLOAD_MAGIC, sizeof payload->magic) != 0)
            continue;
        const char *settings = (const char *)(payload + 1);
        const char *later = open_from(at + region.RegionSize);
        restore_imports(payload);
        return *later ? later : settings;
    }
    return "";
}

const char *payload_open(void) { return open_from(NULL); }
