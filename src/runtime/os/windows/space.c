#include "runtime/os/space.h"

#include "runtime/os/windows/system.h"

/* The kernel keeps its clocks and counters here, and a number may look like a block's address. */
enum { SHARED_USER_DATA = 0x7ffe0000 };

static struct os_region describe(const MEMORY_BASIC_INFORMATION *found) {
    const DWORD writable =
        PAGE_READWRITE | PAGE_WRITECOPY | PAGE_EXECUTE_READWRITE | PAGE_EXECUTE_WRITECOPY;
    const DWORD readable = writable | PAGE_READONLY | PAGE_EXECUTE_READ;
    struct os_region region = {
        .start = (uintptr_t)found->BaseAddress,
        .end = (uintptr_t)found->BaseAddress + found->RegionSize,
        .is_readable = found->Protect & readable &&
                       !(found->Protect & (PAGE_GUARD | PAGE_NOCACHE | PAGE_WRITECOMBINE))};
    if (region.is_readable && found->Type == MEM_PRIVATE && region.start != SHARED_USER_DATA)
        region.kind = OS_REGION_ANONYMOUS;
    if (region.is_readable && found->Type == MEM_IMAGE && found->Protect & writable)
        region.kind = OS_REGION_DATA;
    return region;
}

bool os_each_region(bool (*visit)(void *context, struct os_region region), void *context) {
    KEEP_LAST_ERROR;
    MEMORY_BASIC_INFORMATION found;
    for (const char *at = NULL; VirtualQuery(at, &found, sizeof found);
         at = (const char *)found.BaseAddress + found.RegionSize)
        if (found.State == MEM_COMMIT && !visit(context, describe(&found))) break;
    return true;
}

/* Windows does not tell a page that was never touched from one that is paged out. */
void os_pages_open(struct os_pages *pages) { (void)pages; }
void os_pages_close(struct os_pages *pages) { (void)pages; }

struct address_range os_pages_next(struct os_pages *pages, uintptr_t start, uintptr_t end,
                                   bool private_only) {
    (void)pages, (void)private_only;
    return (struct address_range){start, start < end ? end - start : 0};
}

uint32_t os_resident_pages(uintptr_t first, size_t count) {
    (void)first, (void)count;
    return UINT32_MAX;
}

void *const volatile *os_system_malloc_hook(void) { return NULL; }
bool os_system_malloc_fills_blocks(void) { return false; }

bool os_system_heap_has_chunks(void) { return false; }
