/* What a reader needs to know of a module to find its file, and to tell that it is the same one. */
#include <sys/auxv.h>
#include <sys/stat.h>

#include "format/hash.h"
#include "runtime/os/linux/libc.h"
#include "runtime/os/linux/linux.h"
#include "runtime/os/linux/modules/dynamic.h"
#include "runtime/os/linux/proc/proc.h"
#include "runtime/os/linux/syscall.h"
#include "runtime/util/text.h"

static void read_build_id(const ElfW(Phdr) * segment, uintptr_t bias, struct module_record *out) {
    size_t alignment = segment->p_align == 8 ? 8 : 4;
    const char *notes = (const char *)(bias + segment->p_vaddr);
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment->p_filesz;) {
        const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)(notes + at);
        size_t value = round_up(at + sizeof *note + note->n_namesz, alignment);
        if (value + note->n_descsz > segment->p_filesz) return;
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 &&
            memcmp(note + 1, "GNU", 4) == 0) {
            out->build_id_size = (uint8_t)smaller(note->n_descsz, sizeof out->build_id);
            memcpy(out->build_id, notes + value, out->build_id_size);
            return;
        }
        at = round_up(value + note->n_descsz, alignment);
    }
}

static void read_segments(struct segments segments, uintptr_t bias, struct os_module_facts *out) {
    for (size_t i = 0; i < segments.count; i++) {
        const ElfW(Phdr) *segment = &segments.items[i];
        const ElfW(Phdr) *load = segment_holding(segments, PT_LOAD, segment->p_vaddr);
        if (!load || !(load->p_flags & PF_R)) continue;
        if (segment->p_type == PT_NOTE) read_build_id(segment, bias, &out->record);
        if (segment->p_type == PT_GNU_EH_FRAME) {
            out->unwind_index = bias + segment->p_vaddr;
            out->unwind_range = (struct address_range){bias + load->p_vaddr, load->p_memsz};
        }
    }
    out->entry_point = segments.entry_point ? bias + segments.entry_point : 0;
}

static bool take_path_from_mapping(void *argument, const struct mapping *mapping) {
    struct os_module_facts *facts = argument;
    if (mapping->end <= facts->extent.start) return true;
    if (mapping->start <= facts->extent.start && mapping->path[0]) {
        struct text path = text_in(facts->path, sizeof facts->path);
        text_add(&path, mapping->path);
        if (mapping->deleted || mapping->path[0] != '/') facts->record.flags |= MODULE_NO_FILE;
        if (mapping->deleted && mapping->start == facts->extent.start && mapping->readable &&
            !mapping->writable)
            facts->unlinked.inode = mapping->inode;
    }
    return false;
}

static uint64_t nanoseconds(struct timespec time) {
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static bool stat_file(const char *path, struct stat *out) {
    return path[0] == '/' && SYSCALL(newfstatat, AT_FDCWD, path, out, 0) == 0;
}

static bool is_perishable(const struct link_map *module, const char *path, uint64_t changed_ns) {
    const uint64_t ten_minutes = UINT64_C(600000000000);
    if (module->l_ld == _DYNAMIC || text_after(path, "/usr/") || text_after(path, "/lib"))
        return false;
    return changed_ns + ten_minutes > runtime_loaded_unix_ns() || !os_module_came_at_start(module);
}

/* From a name such as /proc/self/fd/3 or /dev/fd/3; or -1. */
static int descriptor_in(const char *name) {
    const char *digits = text_base_name(name);
    if (digits - name < 4 || !text_after(digits - 4, "/fd/")) return -1;
    uint64_t number = text_read_number(&digits, 10);
    return *digits || number > INT32_MAX ? -1 : (int)number;
}

/* Its size is taken to end with the section headers, which linkers put last. All memfds may have
 * one name, so without a build id, a stand-in for the time keeps them apart. */
static void describe_unlinked(const struct link_map *module, struct os_module_facts *out) {
    const ElfW(Ehdr) *header = (const void *)out->extent.start;
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || !header->e_shoff) {
        out->unlinked.inode = 0;
        return;
    }
    out->unlinked.descriptor = descriptor_in(module->l_name);
    out->record.file_size = header->e_shoff + (uint64_t)header->e_shnum * header->e_shentsize;
    if (!out->record.build_id_size)
        out->record.file_mtime_ns = bytes_hash(out->unlinked.inode, header, os_page_size());
}

/* Reading the mappings is slow, so the loader's name is believed unless it is relative, or the
 * file has changed since about when the program began. */
static void find_file(const struct link_map *module, struct os_module_facts *out) {
    struct text path = text_in(out->path, sizeof out->path);
    text_add(&path, module->l_name);
    /* Run as an argument of the loader, a program is not what the kernel calls the executable. */
    if (module == first_module() && getauxval(AT_BASE))
        os_executable_path(out->path, sizeof out->path);
    struct stat status = {0};
    if (text_after(out->path, "/proc/") || text_after(out->path, "/dev/fd/") ||
        !stat_file(out->path, &status) ||
        nanoseconds(status.st_ctim) + 1000000000 > runtime_loaded_unix_ns()) {
        proc_each_mapping(take_path_from_mapping, out);
        if (!stat_file(out->path, &status)) out->record.flags |= MODULE_NO_FILE;
    }
    if (!out->path[0]) {
        path = text_in(out->path, sizeof out->path);
        text_add(&path, text_base_name(os_arguments()[0] ? os_arguments()[0] : "?"));
    }
    if (out->unlinked.inode) describe_unlinked(module, out);
    if (out->record.flags & MODULE_NO_FILE) return;
    out->is_perishable = is_perishable(module, out->path, nanoseconds(status.st_ctim));
    out->record.file_size = (uint64_t)status.st_size;
    out->record.file_mtime_ns = nanoseconds(status.st_mtim);
}

void os_module_describe(os_module module, uintptr_t address, os_allocator *allocate,
                        struct os_module_facts *out) {
    const struct link_map *map = module;
    out->record = (struct module_record){.bias = map->l_addr};
    out->extent = os_module_extent(address);
    out->is_perishable = false;
    out->unwind_index = 0;
    out->unwind_range = (struct address_range){0};
    if (map == first_module()) out->record.flags |= MODULE_EXECUTABLE;
    if (map->l_ld == _DYNAMIC) out->record.flags |= MODULE_RUNTIME;
    if (os_module_function(module, "malloc") && !out->record.flags && module != os_system_library())
        out->record.flags |= MODULE_ALLOCATOR;
    struct segments segments = segments_of(map, address);
    read_segments(segments, map->l_addr, out);
    if (!out->unwind_index) make_unwind_table(segments, map->l_addr, allocate, out);
    find_file(map, out);
}

void os_module_each_function(os_module module, os_function_visitor *visit, void *context) {
    struct dynamic dynamic = dynamic_of(module);
    for (size_t i = 0, count = dynamic_symbol_count(&dynamic); i < count; i++) {
        const ElfW(Sym) *symbol = &dynamic.symbols[i];
        if (dynamic_is_function(symbol) && symbol->st_size)
            visit(context, dynamic.strings + symbol->st_name, symbol->st_value, symbol->st_size);
    }
}
