#include "runtime/sources/leaks/os/windows/own_blocks.h"

#include "runtime/os/windows/system.h"
#include "runtime/profile/call_tree.h"
#include "runtime/unwind/modules.h"

static const wchar_t *const system_names[] = {L"ntdll.dll", L"kernel32.dll", L"kernelbase.dll",
                                              L"msvcrt.dll", L"ucrtbase.dll"};
/* The C runtimes keep their lists of exit handlers behind encoded pointers. */
static const char *const encoders[] = {"_register_onexit_function", "_crt_atexit", "_onexit",
                                       "__dllonexit", "atexit"};

struct search {
    struct scan *scan;
    struct system_module {
        uint32_t id;
        uint64_t encoders[COUNT_OF(encoders)]; /* as offsets */
    } modules[COUNT_OF(system_names)];
    size_t count;
};

bool is_system_module(os_module module) {
    for (size_t i = 0; module && i < COUNT_OF(system_names); i++)
        if (module == loader_module_named(system_names[i])) return true;
    return false;
}

static const struct system_module *system_module_of(const struct search *search,
                                                    const struct frame_record *frame) {
    for (size_t i = 0; i < search->count; i++)
        if (search->modules[i].id == frame->module) return &search->modules[i];
    return NULL;
}

static bool is_for_the_system(const struct search *search, cairn_context path) {
    for (; path != CAIRN_ROOT; path = call_tree_parent(path)) {
        const struct frame_record *frame = call_tree_frame_record(call_tree_frame(path));
        const struct system_module *module = system_module_of(search, frame);
        if (!module) return false;
        for (size_t i = 0; i < COUNT_OF(encoders); i++)
            if (frame->address - frame->into_function == module->encoders[i]) return true;
    }
    return true;
}

static void follow_if_systems(void *context, uintptr_t address) {
    const struct search *search = context;
    if (is_for_the_system(search, site_at(blocks_find(address).site)->node))
        follow_pointer(search->scan, address);
}

void follow_systems_own_blocks(struct scan *scan) {
    struct search search = {.scan = scan};
    for (size_t i = 0; i < COUNT_OF(system_names); i++) {
        os_module loaded = loader_module_named(system_names[i]);
        const struct module *module = loaded ? module_at((uintptr_t)loaded) : NULL;
        if (!module) continue;
        struct system_module *entry = &search.modules[search.count++];
        entry->id = module->id;
        for (size_t j = 0; j < COUNT_OF(encoders); j++)
            entry->encoders[j] = (uintptr_t)os_module_function(loaded, encoders[j]) - module->bias;
    }
    index_each_unvisited(&scan->index, 0, follow_if_systems, &search);
}
