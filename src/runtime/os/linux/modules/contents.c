#include "runtime/os/contents.h"

#include <sys/auxv.h>

#include "runtime/os/linux/libc.h"
#include "runtime/os/linux/linux.h"
#include "runtime/os/linux/modules/dynamic.h"
#include "runtime/util/text.h"

/* How far before a constant the others from its library are likely to start. */
enum { NEARBY = 64 << 10 };

os_module os_executable(void) { return first_module(); }

os_module os_module_after(os_module module) {
    return LOAD_ACQUIRE(((const struct link_map *)module)->l_next);
}

uintptr_t os_module_address(os_module module) {
    return (uintptr_t)((const struct link_map *)module)->l_ld;
}

bool os_module_is_ready(os_module module) {
    return module && os_can_read((uintptr_t)module) &&
           os_module_at(os_module_address(module)) == module;
}

void os_module_name(os_module module, char *out, size_t size) {
    char executable[OS_PATH_MAX] = "";
    const char *path = ((const struct link_map *)module)->l_name;
    if (module == first_module()) {
        /* If the loader was run as a command, the kernel takes it for the executable. */
        if (getauxval(AT_BASE)) os_executable_path(executable, sizeof executable);
        path = executable[0] ? executable : os_arguments()[0];
    }
    struct text name = text_in(out, size);
    text_add(&name, path ? text_base_name(path) : "the program");
}

bool os_module_imports(os_module module, const char *name) {
    struct dynamic dynamic = dynamic_of(module);
    return dynamic_imports(&dynamic, name);
}

static const ElfW(Phdr) * segment_of_type(const struct link_map *map, uint32_t type) {
    struct segments segments = segments_of(map, (uintptr_t)map->l_ld);
    for (size_t i = 0; i < segments.count; i++)
        if (segments.items[i].p_type == type) return &segments.items[i];
    return NULL;
}

static struct address_range readable_around(const struct link_map *map, uintptr_t address) {
    const ElfW(Phdr) *load =
        segment_holding(segments_of(map, (uintptr_t)map->l_ld), PT_LOAD, address - map->l_addr);
    if (!load || !(load->p_flags & PF_R)) return (struct address_range){0};
    return (struct address_range){map->l_addr + load->p_vaddr, load->p_filesz};
}

/* Horspool's search, which skips ahead by the last byte that it compared. */
static bool search(uintptr_t start, uintptr_t end, const char *text) {
    size_t length = strnlen(text, UINT8_MAX);
    uint8_t skips[UINT8_MAX + 1];
    memset(skips, (int)length, sizeof skips);
    for (size_t i = 0; i + 1 < length; i++) skips[(uint8_t)text[i]] = (uint8_t)(length - 1 - i);
    for (const char *at = (const char *)start; (uintptr_t)at + length <= end;
         at += skips[(uint8_t)at[length - 1]])
        if (at[length - 1] == text[length - 1] && memcmp(at, text, length) == 0) return true;
    return false;
}

/* Linkers put constants in the segment that has the unwind tables. */
bool os_module_holds_text(os_module module, const char *near, const char *text) {
    const struct link_map *map = module;
    const ElfW(Phdr) *index = near ? NULL : segment_of_type(map, PT_GNU_EH_FRAME);
    struct address_range constants =
        readable_around(map, index ? map->l_addr + index->p_vaddr : (uintptr_t)near);
    if (!constants.start) return false;
    uintptr_t end = constants.start + constants.size;
    uintptr_t from = range_holds(constants, (uintptr_t)near - NEARBY) ? (uintptr_t)near - NEARBY
                                                                      : constants.start;
    return search(from, end, text) ||
           search(constants.start, smaller(from + strlen(text), end), text);
}

struct address_range os_module_initial_locals(os_module module) {
    const struct link_map *map = module;
    const ElfW(Phdr) *locals = segment_of_type(map, PT_TLS);
    return locals ? (struct address_range){map->l_addr + locals->p_vaddr, locals->p_filesz}
                  : (struct address_range){0};
}

bool os_module_holds_range(os_module module, struct address_range range) {
    struct address_range around = readable_around(module, range.start);
    return range_holds(around, range.start) && range_holds(around, range.start + range.size - 1);
}
