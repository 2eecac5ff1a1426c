/* Hooks that the runtime does not export. Exporting a name shows it to programs that probe for it,
 * costs every run whether or not its event is on, and is ignored under RTLD_DEEPBIND. Instead, the
 * defining module's symbol is pointed at the hook, which catches every later lookup, and the import
 * slots that are already filled in are rewritten. */
#include <string.h>
#include <sys/mman.h>

#include "runtime/os/contents.h"
#include "runtime/os/linux/libc.h"
#include "runtime/os/linux/linux.h"
#include "runtime/os/linux/modules/dynamic.h"
#include "runtime/os/linux/modules/hook_list.h"
#include "runtime/os/linux/syscall.h"

enum { MANY_SYMBOLS = 16 };

struct hook hook_list[MAX_HOOKS] SPARSE;
static size_t hook_count;

size_t hook_list_count(void) { return smaller(LOAD_ACQUIRE(hook_count), MAX_HOOKS); }

void hook_list_add(const char *name, const void *code, const void *original) {
    size_t index = os_runtime_came_late() ? MAX_HOOKS : FETCH_ADD(hook_count, 1);
    if (index >= MAX_HOOKS) return;
    hook_list[index] = (struct hook){.name = name, .original = original};
    memcpy(hook_list[index].first_bytes, code, sizeof hook_list[index].first_bytes);
    STORE_RELEASE(hook_list[index].code, code);
}

static int protection_of(struct segments segments, uintptr_t bias, uintptr_t address) {
    const ElfW(Phdr) *load = segment_holding(segments, PT_LOAD, address - bias);
    if (!load) return -1;
    int protection = (load->p_flags & PF_R ? PROT_READ : 0) |
                     (load->p_flags & PF_W ? PROT_WRITE : 0) |
                     (load->p_flags & PF_X ? PROT_EXEC : 0);
    /* The loader protects only the pages that this segment fills to their end. */
    uintptr_t last_byte = (address | (os_page_size() - 1)) - bias;
    return segment_holding(segments, PT_GNU_RELRO, last_byte) ? protection & ~PROT_WRITE
                                                              : protection;
}

/* Changes words of one module. The pages that it made writable stay so for the next word, since
 * there may be hundreds. */
struct writer {
    struct segments segments;
    uintptr_t bias;
    struct address_range unlocked;
    int protection; /* that those pages had */
};

static void lock_again(struct writer *writer) {
    if (writer->unlocked.size)
        SYSCALL(mprotect, writer->unlocked.start, writer->unlocked.size, writer->protection);
    writer->unlocked.size = 0;
}

/* The range lies in one segment. */
static bool unlock(struct writer *writer, struct address_range range) {
    if (range_holds(writer->unlocked, range.start)) return true;
    int protection = protection_of(writer->segments, writer->bias, range.start);
    if (protection < 0 || protection & PROT_WRITE) return protection >= 0;
    lock_again(writer);
    uintptr_t start = range.start & ~(os_page_size() - 1);
    size_t size = round_up(range.start + range.size - start, os_page_size());
    if (SYSCALL(mprotect, start, size, protection | PROT_WRITE) != 0) return false;
    writer->unlocked = (struct address_range){start, size};
    writer->protection = protection;
    return true;
}

static bool overwrite(struct writer *writer, uintptr_t *word, uintptr_t value) {
    if (!unlock(writer, (struct address_range){(uintptr_t)word, sizeof *word})) return false;
    STORE_RELEASE(*word, value);
    return true;
}

struct job {
    const struct os_rebinding *rebindings;
    size_t count;
    uintptr_t lowest, highest; /* of the originals, which may be another source's hooks */
    bool ok;
    const ElfW(Dyn) * spared; /* the dynamic section of a module whose imports stay, or NULL */
};

/* By name as well as by address, since functions that need different hooks can be aliases. */
static const struct os_rebinding *rebinding_for(const struct job *job, uintptr_t target,
                                                const char *name) {
    if (target < job->lowest || target > job->highest) return NULL;
    for (size_t i = 0; i < job->count; i++) {
        const struct os_rebinding *rebinding = &job->rebindings[i];
        if ((uintptr_t)*rebinding->original == target && strcmp(rebinding->name, name) == 0)
            return rebinding;
    }
    return NULL;
}

static const ElfW(Dyn) * dynamic_section(struct segments segments, uintptr_t bias) {
    for (size_t i = 0; i < segments.count; i++)
        if (segments.items[i].p_type == PT_DYNAMIC)
            return (const ElfW(Dyn) *)(bias + segments.items[i].p_vaddr);
    return NULL;
}

static int rebind_imports(struct dl_phdr_info *info, size_t size, void *argument) {
    (void)size;
    struct job *job = argument;
    struct segments segments = {.items = info->dlpi_phdr, .count = info->dlpi_phnum};
    const ElfW(Dyn) *section = dynamic_section(segments, info->dlpi_addr);
    if (section == _DYNAMIC || section == job->spared) return 0;
    struct dynamic dynamic = dynamic_read(info->dlpi_addr, section);
    struct writer writer = {.segments = segments, .bias = dynamic.bias};
    for (size_t table = 0; table < COUNT_OF(dynamic.relocations); table++) {
        for (size_t i = 0; i < dynamic.relocations[table].count; i++) {
            const ElfW(Rela) *relocation = &dynamic.relocations[table].items[i];
            uintptr_t *slot = (uintptr_t *)(dynamic.bias + relocation->r_offset);
            if (!arch_is_import(ELF64_R_TYPE(relocation->r_info)) || (uintptr_t)slot % sizeof *slot)
                continue;
            const ElfW(Sym) *symbol = &dynamic.symbols[ELF64_R_SYM(relocation->r_info)];
            const struct os_rebinding *rebinding =
                rebinding_for(job, *slot, dynamic.strings + symbol->st_name);
            if (rebinding && (rebinding->replacement || ELF64_ST_BIND(symbol->st_info) == STB_WEAK))
                job->ok &= overwrite(&writer, slot, (uintptr_t)rebinding->replacement);
        }
    }
    lock_again(&writer);
    return 0;
}

/* A program that was built against an older library asks for an older version of the same code. */
static bool redirect(const struct dynamic *dynamic, struct writer *writer,
                     const struct os_rebinding *rebinding, uintptr_t value) {
    /* The loader passes over a symbol whose value is 0. */
    uintptr_t new_value =
        rebinding->replacement ? (uintptr_t)rebinding->replacement - dynamic->bias : 0;
    ElfW(Sym) * symbol;
    while ((symbol = dynamic_find_at(dynamic, rebinding->name, value)))
        if (!overwrite(writer, &symbol->st_value, new_value)) return false;
    return true;
}

static bool rebind(const struct link_map *map, const struct os_rebinding *rebindings, size_t count,
                   bool loaded_too, const ElfW(Dyn) * spared) {
    struct writer writer = {.segments = segments_of(map, (uintptr_t)map->l_ld),
                            .bias = map->l_addr};
    struct dynamic dynamic = dynamic_of(map);
    struct job job = {rebindings, count, UINTPTR_MAX, 0, true, spared};
    bool defines_any = false;
    for (size_t i = 0; i < count; i++) {
        ElfW(Sym) *symbol = dynamic_find(&dynamic, rebindings[i].name);
        if (!symbol) continue;
        defines_any = true;
        void *current = dynamic_address(&dynamic, symbol);
        if (current == rebindings[i].replacement) continue;
        STORE_RELEASE(*rebindings[i].original, current);
        /* An indirect function's symbol names its resolver, so only its import slots can change. */
        if (ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC) continue;
        if (!writer.unlocked.size && count > MANY_SYMBOLS)
            unlock(&writer,
                   (struct address_range){(uintptr_t)dynamic.symbols,
                                          dynamic_symbol_count(&dynamic) * sizeof *symbol});
        job.ok &= redirect(&dynamic, &writer, &rebindings[i], symbol->st_value);
        /* Without `loaded_too`, a slot that leads to the original is as it should be. */
        if (map->l_ld != _DYNAMIC && loaded_too)
            hook_list_add(dynamic.strings + symbol->st_name, rebindings[i].replacement, current);
    }
    lock_again(&writer);
    for (size_t i = 0; i < count; i++) {
        uintptr_t original = (uintptr_t)*rebindings[i].original;
        job.lowest = original ? smaller(job.lowest, original) : job.lowest;
        job.highest = larger(job.highest, original);
    }
    if (defines_any && loaded_too) loader_each_module(rebind_imports, &job);
    return job.ok;
}

bool os_rebind(os_module module, const struct os_rebinding *rebindings, size_t count,
               bool loaded_too) {
    return rebind(module, rebindings, count, loaded_too, NULL);
}

bool os_rebind_other_callers(os_module module, const struct os_rebinding *rebindings,
                             size_t count) {
    const struct link_map *map = module;
    return rebind(map, rebindings, count, true, map->l_ld);
}

/* From glibc 2.32 they are plain variables, set once at start-up and then made read-only. */
bool os_rebind_loader(const struct os_rebinding *rebindings, size_t count) {
    uintptr_t inside = libc_debug()->r_brk;
    const struct link_map *loader = os_module_at(inside);
    struct segments segments = loader ? segments_of(loader, inside) : (struct segments){0};
    struct writer writer = {.segments = segments, .bias = loader ? loader->l_addr : 0};
    bool ok = true;
    for (size_t s = 0; s < segments.count; s++) {
        const ElfW(Phdr) *segment = &segments.items[s];
        if (segment->p_type != PT_GNU_RELRO) continue;
        uintptr_t *words = (uintptr_t *)round_up(loader->l_addr + segment->p_vaddr, sizeof *words);
        for (uintptr_t *word = words; word < words + segment->p_memsz / sizeof *words; word++)
            for (size_t i = 0; i < count; i++)
                if (*word && *word == (uintptr_t)*rebindings[i].original)
                    ok &= overwrite(&writer, word, (uintptr_t)rebindings[i].replacement);
    }
    lock_again(&writer);
    return ok;
}

/* A rebinding with no `original` replaces whatever is there. False if no slot was changed. */
static bool change_imports(os_module module, const struct os_rebinding *rebindings, size_t count) {
    const struct link_map *map = module;
    struct dynamic dynamic = dynamic_of(map);
    struct writer writer = {.bias = map->l_addr};
    bool changed = false;
    for (size_t table = 0; table < COUNT_OF(dynamic.relocations); table++) {
        const struct relocations *relocations = &dynamic.relocations[table];
        for (size_t i = table ? 0 : dynamic.relative_count; i < relocations->count; i++) {
            const ElfW(Rela) *relocation = &relocations->items[i];
            const ElfW(Sym) *symbol = &dynamic.symbols[ELF64_R_SYM(relocation->r_info)];
            if (!arch_is_import(ELF64_R_TYPE(relocation->r_info)) || symbol->st_shndx != SHN_UNDEF)
                continue;
            const char *name = dynamic.strings + symbol->st_name;
            uintptr_t *slot = (uintptr_t *)(dynamic.bias + relocation->r_offset);
            for (const struct os_rebinding *one = rebindings; one < rebindings + count; one++) {
                if (*name != *one->name || strcmp(name, one->name) != 0 ||
                    (uintptr_t)slot % sizeof *slot)
                    continue;
                bool is_unbound = table && os_module_at(*slot) == module;
                if (one->original && !is_unbound && *slot != (uintptr_t)*one->original) continue;
                writer.segments = segments_of(map, (uintptr_t)map->l_ld);
                changed |= overwrite(&writer, slot, (uintptr_t)one->replacement);
            }
        }
    }
    lock_again(&writer);
    return changed;
}

void os_rebind_imports(os_module module, const struct os_rebinding *rebindings, size_t count) {
    change_imports(module, rebindings, count);
}

bool os_redirect_import(os_module module, const char *name, void *replacement) {
    return change_imports(module, &(struct os_rebinding){name, replacement, NULL}, 1);
}
