/* Which modules are loaded, and which of them defines what. */
#include <dlfcn.h>
#include <string.h>
#include <sys/auxv.h>

#include "arch_linux.h"
#include "runtime/os/linux/libc.h"
#include "runtime/os/linux/linux.h"
#include "runtime/os/linux/modules/dynamic.h"
#include "runtime/os/linux/modules/module_list.h"
#include "runtime/os/space.h"

/* glibc 2.35's struct dl_find_object, declared here so that older headers build too. */
struct found_object {
    unsigned long long flags;
    void *map_start, *map_end;
    const struct link_map *link_map;
    void *eh_frame;
    unsigned long long reserved[11];
};

static int (*find_object)(void *address, struct found_object *out);
/* Modules up to this one are never unloaded, so the list can be followed that far with no lock. */
static const struct link_map *last_at_start;
static struct address_range loader_extent;
static uintptr_t coroutine_base;
static bool came_late, can_search_list;

static const struct link_map *own_module(void) {
    const struct link_map *module = first_module();
    while (module && module->l_ld != _DYNAMIC) module = module->l_next;
    return module;
}

static const struct link_map *next_at_start(const struct link_map *module) {
    return module == last_at_start ? NULL : module->l_next;
}

void *os_module_function(os_module module, const char *name) {
    struct dynamic dynamic = dynamic_of(module);
    const ElfW(Sym) *symbol = dynamic_find(&dynamic, name);
    return symbol ? dynamic_address(&dynamic, symbol) : NULL;
}

static const struct link_map *first_defining(const struct link_map *from,
                                             const struct link_map *until, const char *name) {
    for (const struct link_map *module = from; module && module != until;
         module = next_at_start(module))
        if (os_module_function(module, name)) return module;
    return NULL;
}

os_module os_module_hiding(const char *name) {
    return came_late ? NULL : first_defining(first_module(), own_module(), name);
}

/* What follows libc in a running process may be unloaded, and can hide none of its functions. */
bool loader_notice_late_arrival(void) {
    const struct link_map *libc = os_module_hiding(LIBC_LANDMARK);
    if (libc) last_at_start = libc;
    return came_late = libc != NULL;
}

bool os_runtime_came_late(void) { return came_late; }

void os_wait_for_loader(void) {
    Dl_info ignored;
    dladdr(_DYNAMIC, &ignored);
}

void *os_next_function(const char *name) {
    os_module module =
        first_defining(came_late ? first_module() : next_at_start(own_module()), NULL, name);
    if (!module) module = os_module_hiding(name); /* the runtime was loaded after libc */
    void *function = module ? os_module_function(module, name) : NULL;
    return function && module == os_system_library() ? libc_function_to_call(name, function)
                                                     : function;
}

void os_each_later_module(void (*visit)(os_module module)) {
    if (came_late) return;
    for (const struct link_map *module = own_module(); (module = next_at_start(module));)
        visit(module);
}

bool os_module_came_at_start(os_module module) {
    const struct link_map *other = first_module();
    while (other && other != module) other = next_at_start(other);
    return other != NULL;
}

os_module module_first_defining(const char *name) {
    return first_defining(first_module(), NULL, name);
}

os_module os_system_library(void) {
    static os_module library;
    if (!LOAD_RELAXED(library)) STORE_RELAXED(library, module_first_defining(LIBC_LANDMARK));
    return LOAD_RELAXED(library);
}

const char *os_runtime_path(void) { return own_module()->l_name; }

void loader_each_module(int (*visit)(struct dl_phdr_info *info, size_t size, void *argument),
                        void *argument) {
    __typeof__(&dl_iterate_phdr) iterate =
        os_module_function(os_system_library(), "dl_iterate_phdr");
    if (iterate) iterate(visit, argument);
}

struct search {
    uintptr_t address;
    struct found_object *out;
};

static int search_module(struct dl_phdr_info *info, size_t size, void *argument) {
    (void)size;
    const struct search *search = argument;
    struct segments segments = {.items = info->dlpi_phdr, .count = info->dlpi_phnum};
    if (!segment_holding(segments, PT_LOAD, search->address - info->dlpi_addr)) return 0;
    search->out->map_start = (void *)((uintptr_t)info->dlpi_phdr & ~(os_page_size() - 1));
    for (const struct link_map *module = first_module(); module; module = module->l_next)
        if (module->l_name == info->dlpi_name) search->out->link_map = module;
    return 1;
}

static bool find(uintptr_t address, struct found_object *out) {
    if (find_object) return find_object((void *)address, out) == 0;
    out->link_map = can_search_list ? module_list_find(address) : NULL;
    if (out->link_map) out->map_start = (void *)module_list_start_of(out->link_map);
    if (!can_search_list) loader_each_module(search_module, &(struct search){address, out});
    return out->link_map != NULL;
}

bool os_modules_need_no_lock(void) { return find_object || can_search_list; }

os_module os_module_at(uintptr_t address) {
    struct found_object found;
    return find(address, &found) ? found.link_map : NULL;
}

static struct segments segments_behind_header(const struct link_map *module, uintptr_t start) {
    const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)start;
    if (!os_can_read(start) || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return (struct segments){0};
    struct segments segments = {(const ElfW(Phdr) *)(start + header->e_phoff), header->e_phnum,
                                header->e_entry};
    bool usable = os_can_read((uintptr_t)segments.items) &&
                  os_can_read((uintptr_t)(segments.items + segments.count) - 1) &&
                  segment_holding(segments, PT_DYNAMIC, (uintptr_t)module->l_ld - module->l_addr);
    return usable ? segments : (struct segments){0};
}

struct segments segments_of(const struct link_map *module, uintptr_t address) {
    if (module == first_module()) {
        struct segments given = {(const ElfW(Phdr) *)getauxval(AT_PHDR), getauxval(AT_PHNUM),
                                 getauxval(AT_ENTRY) - module->l_addr};
        /* When musl's loader is run as a command, they remain its own. */
        if (getauxval(AT_BASE) || LIBC_KIND != LIBC_MUSL) return given;
    }
    struct segments segments = segments_behind_header(module, module->l_addr);
    struct found_object found;
    if (!segments.count && find(address, &found)) /* linked at an address other than 0 */
        segments = segments_behind_header(module, (uintptr_t)found.map_start);
    return segments;
}

const ElfW(Phdr) *
    next_writable_segment(const struct link_map *module, const ElfW(Phdr) * previous) {
    struct segments segments = segments_of(module, (uintptr_t)module->l_ld);
    for (size_t i = previous ? (size_t)(previous - segments.items) + 1 : 0; i < segments.count; i++)
        if (segments.items[i].p_type == PT_LOAD && segments.items[i].p_flags & PF_W)
            return &segments.items[i];
    return NULL;
}

struct address_range os_module_extent(uintptr_t address) {
    const struct link_map *module = os_module_at(address);
    struct segments segments = module ? segments_of(module, address) : (struct segments){0};
    uintptr_t low = UINTPTR_MAX;
    uintptr_t high = 0;
    for (size_t i = 0; i < segments.count; i++) {
        if (segments.items[i].p_type != PT_LOAD) continue;
        low = smaller(low, segments.items[i].p_vaddr);
        high = larger(high, segments.items[i].p_vaddr + segments.items[i].p_memsz);
    }
    return high ? (struct address_range){module->l_addr + low, high - low}
                : (struct address_range){0};
}

/* `argument` comes with an address in the module, and leaves with the result. */
static int find_locals(struct dl_phdr_info *info, size_t size, void *argument) {
    (void)size;
    struct address_range *range = argument;
    struct segments segments = {.items = info->dlpi_phdr, .count = info->dlpi_phnum};
    if (!segment_holding(segments, PT_LOAD, range->start - info->dlpi_addr)) return 0;
    for (size_t i = 0; info->dlpi_tls_data && i < segments.count; i++)
        if (segments.items[i].p_type == PT_TLS)
            *range =
                (struct address_range){(uintptr_t)info->dlpi_tls_data, segments.items[i].p_memsz};
    return 1;
}

struct address_range os_module_locals(uintptr_t address) {
    struct address_range range = {address, 0};
    loader_each_module(find_locals, &range);
    return range;
}

struct address_range os_code_around(uintptr_t address) {
    const struct link_map *module = os_module_at(address);
    const ElfW(Phdr) *load =
        module ? segment_holding(segments_of(module, address), PT_LOAD, address - module->l_addr)
               : NULL;
    if (!load || !(load->p_flags & PF_X) || !(load->p_flags & PF_R))
        return (struct address_range){0};
    return (struct address_range){module->l_addr + load->p_vaddr, load->p_filesz};
}

uintptr_t os_module_unwind_index(os_module module, struct address_range *readable) {
    const struct link_map *map = module;
    struct segments segments = segments_of(map, (uintptr_t)map->l_ld);
    for (const ElfW(Phdr) *segment = segments.items; segment < segments.items + segments.count;
         segment++) {
        const ElfW(Phdr) *load = segment_holding(segments, PT_LOAD, segment->p_vaddr);
        if (segment->p_type != PT_GNU_EH_FRAME || !load) continue;
        *readable = (struct address_range){map->l_addr + load->p_vaddr, load->p_memsz};
        return map->l_addr + segment->p_vaddr;
    }
    return 0;
}

struct address_range os_executable_extent(void) {
    return os_module_extent((uintptr_t)first_module()->l_ld);
}

struct address_range os_loader_extent(void) {
    return loader_extent;
}

bool os_is_coroutine_base(uintptr_t return_address) {
    return coroutine_base && return_address == coroutine_base;
}

static void never_run(void) {}

static uintptr_t find_coroutine_base(void) {
    void (*make_context)(ucontext_t *, void (*)(void), int, ...) = os_next_function("makecontext");
    if (!make_context) return 0;
    uintptr_t stack[32];
    ucontext_t context = {.uc_stack = {.ss_sp = stack, .ss_size = sizeof stack}};
    make_context(&context, never_run, 0);
    return arch_context_return_address(&context);
}

void loader_start(void) {
    const struct link_map *last = first_module();
    while (last->l_next) last = last->l_next;
    if (!came_late) last_at_start = last;
    find_object = os_next_function("_dl_find_object");
    can_search_list = !find_object && module_list_start(own_module(), last_at_start);
    loader_extent = libc_loader_extent();
    coroutine_base = find_coroutine_base();
}
