/* Hooks are installed twice over. A DLL's export table leads the loader, GetProcAddress and delayed
 * imports to them; and the import slots that were filled before that are rewritten. No code is
 * changed, so a DLL's calls to its own functions go on as before.
 *
 * An export is a 32-bit offset from its DLL, so it leads to a jump that lies near by. The import
 * slots get the same address, as a program may compare the two. */
#include "format/os/windows/inject.h"
#include "runtime/hooks/windows/hooks.h"
#include "runtime/profile/storage.h"

static struct hooked_library *libraries;

static void warn(void) {
    static bool has_warned;
    if (!has_warned)
        storage_note(NOTE_WARNING, "some functions could not be hooked, so blocks may be missing; "
                                   "turn off this program's exploit protection");
    has_warned = true;
}

/* Other threads may be running code on the same page. */
static void overwrite(void *place, const void *value, size_t size) {
    const DWORD executable =
        PAGE_EXECUTE | PAGE_EXECUTE_READ | PAGE_EXECUTE_READWRITE | PAGE_EXECUTE_WRITECOPY;
    MEMORY_BASIC_INFORMATION region;
    DWORD access;
    if (!VirtualQuery(place, &region, sizeof region) ||
        !VirtualProtect(place, size,
                        region.Protect & executable ? PAGE_EXECUTE_READWRITE : PAGE_READWRITE,
                        &access)) {
        warn();
        return;
    }
    if (size == sizeof(DWORD))
        STORE_RELEASE(*(DWORD *)place, *(const DWORD *)value);
    else
        STORE_RELEASE(*(void **)place, *(void *const *)value);
    VirtualProtect(place, size, access, &access);
}

static void *replacement_for(const void *function) {
    for (const struct hooked_library *library = libraries; library; library = library->next)
        for (size_t i = 0; library->module && i < library->count; i++)
            if (*library->rebindings[i].original == function)
                return library->jumps ? &library->jumps[i] : library->rebindings[i].replacement;
    return NULL;
}

static void rebind_imports(os_module module) {
    const IMAGE_IMPORT_DESCRIPTOR *import =
        (const void *)image_directory(module, IMAGE_DIRECTORY_ENTRY_IMPORT).start;
    if (!import || (uintptr_t)module == os_runtime_extent().start) return;
    for (; import->Name && import->FirstThunk; import++) {
        for (void **slot = (void **)((char *)module + import->FirstThunk); *slot; slot++) {
            void *replacement = replacement_for(*slot);
            if (replacement) overwrite(slot, &replacement, sizeof replacement);
        }
    }
}

static struct arch_jump *make_jumps(const struct hooked_library *library) {
    const char *base = library->module;
    size_t size = library->count * sizeof(struct arch_jump);
    struct arch_jump *jumps = (struct arch_jump *)allocate_above(
        GetCurrentProcess(), base, base + image_headers(base)->OptionalHeader.SizeOfImage, size);
    if (!jumps) return NULL;
    for (size_t i = 0; i < library->count; i++)
        jumps[i] = arch_jump_to(library->rebindings[i].replacement);
    DWORD access;
    if (VirtualProtect(jumps, size, PAGE_EXECUTE_READ, &access)) return jumps;
    VirtualFree(jumps, 0, MEM_RELEASE);
    return NULL;
}

static void hook_if_loaded(struct hooked_library *library) {
    if (library->module || !(library->module = loader_module_named(library->name))) return;
    if (!(library->jumps = make_jumps(library))) warn();
    for (size_t i = 0; i < library->count; i++) {
        const struct os_rebinding *rebinding = &library->rebindings[i];
        *rebinding->original = os_module_function(library->module, rebinding->name);
        if (!*rebinding->original || !library->jumps) continue;
        DWORD offset = (DWORD)((uintptr_t)&library->jumps[i] - (uintptr_t)library->module);
        overwrite(image_export(library->module, rebinding->name), &offset, sizeof offset);
    }
    loader_each_module(rebind_imports);
}

void rebind_library(struct hooked_library *library) {
    library->next = libraries;
    libraries = library;
    hook_if_loaded(library);
}

/* Some versions of Windows have filled its import slots by now, and others are about to. */
void rebind_after_load(os_module module) {
    for (struct hooked_library *library = libraries; library; library = library->next)
        hook_if_loaded(library);
    rebind_imports(module);
}

void rebind_before_unload(os_module module) {
    for (struct hooked_library *library = libraries; library; library = library->next) {
        if (library->module != module) continue;
        library->module = NULL;
        if (library->jumps) VirtualFree(library->jumps, 0, MEM_RELEASE);
    }
}
