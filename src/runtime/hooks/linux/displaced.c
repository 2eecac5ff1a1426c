/* Notices when other code takes a hook's place, by writing a jump over it or by changing an
 * import slot that led to it. The metrics that rest on the hook are then marked. */
#include "runtime/hooks/linux/startup.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "runtime/core/registry.h"
#include "runtime/hooks/linux/blocking_calls.h"
#include "runtime/hooks/linux/patchers.h"
#include "runtime/os/linux/libc.h"
#include "runtime/os/linux/linux.h"
#include "runtime/os/linux/modules/dynamic.h"
#include "runtime/os/linux/modules/hook_list.h"
#include "runtime/profile/metrics.h"
#include "runtime/sources/heap/entry_points.h"
#include "runtime/sources/heap/heap_pages.h"
#include "runtime/util/text.h"

enum { INDEX_SIZE = 1024, MAX_SLOTS = 4096, HASHED_LENGTH = 24 };

/* Only the modules that were loaded at the start are watched: they stay, and need no lock. */
struct slot {
    const uintptr_t *address;
    uintptr_t value; /* when it was last found in order */
    struct hook *hook;
};

static struct slot slots[MAX_SLOTS] SPARSE;
static size_t slot_count;
static struct address_range own_extent;
static bool is_watching;

static void add_heap_hooks(void) {
    static bool are_added;
    if (LOAD_RELAXED(are_added) || __atomic_exchange_n(&are_added, true, __ATOMIC_RELAXED)) return;
/* These are the runtime's own definitions: it is linked to prefer them. */
#define ADD(name, ...) hook_list_add(#name, (const void *)(name), os_next_function(#name));
    SYSTEM_ENTRY_POINTS(ADD)
}

static bool is_listed(const char *name, const char *list) {
    for (; *list; list += strcspn(list, " ") + 1) {
        const char *rest = text_after(list, name);
        if (rest && *rest == ' ') return true;
    }
    return false;
}

static const char heap_metric[] = "alloc_bytes";

/* One metric of the group that counts a function's calls; or NULL. */
static const char *metric_counting(const char *name) {
#define AS_WORD(name, ...) #name " "
    if (is_listed(name, SYSTEM_ENTRY_POINTS(AS_WORD) SYSTEM_SECOND_NAMES(AS_WORD)
                            EXTRA_ENTRY_POINTS(AS_WORD) MIMALLOC_HEAP_ENTRY_POINTS(AS_WORD)))
        return heap_metric;
    if (is_listed(name, "mmap mmap64 munmap mremap ")) return "mapped_bytes";
    return is_listed(name, MOVING_CALLS(AS_WORD) VARIADIC_CALLS(AS_WORD)) ? "read_bytes" : NULL;
}

static void report(const struct hook *hook) {
    const char *metric = metric_counting(hook->name);
    cairn_group group = 0;
    unsigned column = 0;
    if (metric && cairn_find_metric(metric, &group, &column))
        group_mark(group, METRIC_INCOMPLETE, true);
    else if (metric == heap_metric)
        return; /* the runtime itself takes those hooks out when it has no use for them */
    char buffer[320];
    struct text warning = text_in(buffer, sizeof buffer);
    text_add(&warning, hook->culprit[0] ? hook->culprit : "other code");
    text_add(&warning, " replaced cairn's hook on ");
    text_add_bytes(&warning, hook->name, strnlen(hook->name, 80));
    text_add(&warning, ", so its calls may be missing; turn off that code's own hooks");
    if (text_after(hook->culprit, "libucm")) text_add(&warning, " with UCX_MEM_MALLOC_HOOKS=no");
    cairn_note(CAIRN_WARNING, buffer);
}

/* `culprit` may be NULL. */
static void give_up(struct hook *hook, const struct link_map *culprit) {
    if (__atomic_exchange_n(&hook->is_displaced, true, __ATOMIC_RELAXED)) return;
    struct text name = text_in(hook->culprit, sizeof hook->culprit);
    if (culprit)
        text_add(&name,
                 culprit == first_module() ? "the program" : text_base_name(culprit->l_name));
    report(hook);
}

/* One byte is a debugger's breakpoint. */
static void verify_code(struct hook *hook) {
    const unsigned char *code = LOAD_ACQUIRE(hook->code);
    if (!code || memcmp(code, hook->first_bytes, sizeof hook->first_bytes) == 0) return;
    size_t changed = 0;
    for (size_t i = 0; i < sizeof hook->first_bytes; i++)
        changed += code[i] != hook->first_bytes[i];
    if (changed > 1) give_up(hook, NULL);
}

/* A module that defines the function was bound to by the loader, and finds the hook in its turn. */
static void verify_slot(struct slot *slot) {
    uintptr_t value = LOAD_RELAXED(*slot->address);
    if (value == LOAD_RELAXED(slot->value) || LOAD_RELAXED(slot->hook->is_displaced)) return;
    if (!range_holds(own_extent, value) && value != (uintptr_t)slot->hook->code) {
        os_module target = os_module_at(value);
        if (value == (uintptr_t)slot->hook->original) {
            give_up(slot->hook, NULL);
        } else if (target && patcher_calls_hook(target, slot->hook->name)) {
            return; /* so far */
        } else if (!target || !os_module_function(target, slot->hook->name)) {
            give_up(slot->hook, target);
        }
    }
    STORE_RELAXED(slot->value, value);
}

static void verify_all(void) {
    for (size_t i = 0; i < hook_list_count(); i++) verify_code(&hook_list[i]);
    for (size_t i = 0; i < LOAD_ACQUIRE(slot_count); i++) verify_slot(&slots[i]);
}

/* The hooks by name, in an open hash table of their positions plus one. */
static uint16_t *place_in(const char *name) {
    static uint16_t index[INDEX_SIZE];
    uint32_t hash = 0;
    for (size_t i = 0; i < HASHED_LENGTH && name[i]; i++) hash = hash * 33 + (unsigned char)name[i];
    for (;; hash++) {
        uint16_t *place = &index[hash % INDEX_SIZE];
        if (!*place || strcmp(hook_list[*place - 1].name, name) == 0) return place;
    }
}

/* Until its first call a slot leads into its own module, and one whose address a program without
 * position-independent code has taken leads into the program. */
static void add_slot(const struct link_map *module, const uintptr_t *address, struct hook *hook) {
    if (slot_count == MAX_SLOTS) return;
    os_module target = range_holds(own_extent, *address) ? NULL : os_module_at(*address);
    bool is_unbound = target == module || target == first_module();
    slots[slot_count] = (struct slot){address, is_unbound ? *address : 0, hook};
    STORE_RELEASE(slot_count, slot_count + 1);
}

/* Any other import is a variable, which the program may change as it likes. */
static bool is_in_offset_table(uint32_t type) {
    return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_AARCH64_JUMP_SLOT ||
           type == R_AARCH64_GLOB_DAT;
}

static void add_slots(os_module handle) {
    const struct link_map *module = handle;
    struct dynamic dynamic = dynamic_of(module);
    for (size_t table = 0; table < COUNT_OF(dynamic.relocations); table++) {
        const struct relocations *relocations = &dynamic.relocations[table];
        size_t first = table == 0 ? dynamic.relative_count : 0;
        for (size_t i = first; i < relocations->count; i++) {
            const ElfW(Rela) *relocation = &relocations->items[i];
            uint32_t type = ELF64_R_TYPE(relocation->r_info);
            if (!is_in_offset_table(type)) continue;
            const ElfW(Sym) *symbol = &dynamic.symbols[ELF64_R_SYM(relocation->r_info)];
            size_t position =
                symbol->st_shndx == SHN_UNDEF ? *place_in(dynamic.strings + symbol->st_name) : 0;
            if (position)
                add_slot(module, (const uintptr_t *)(module->l_addr + relocation->r_offset),
                         &hook_list[position - 1]);
        }
    }
}

static void process_start(bool forked) {
    for (size_t i = 0; forked && i < hook_list_count(); i++)
        if (hook_list[i].is_displaced) report(&hook_list[i]);
}

void displaced_watch(void) {
    static const struct cairn_source service = {.version = CAIRN_SOURCE_VERSION,
                                                .process_start = process_start,
                                                .process_end = verify_all,
                                                .before_exec = verify_all,
                                                .before_load = verify_all};
    add_heap_hooks();
    own_extent = os_module_extent((uintptr_t)displaced_watch);
    for (size_t i = 0; i < hook_list_count(); i++)
        if (LOAD_ACQUIRE(hook_list[i].code)) *place_in(hook_list[i].name) = (uint16_t)(i + 1);
    add_slots(first_module());
    os_each_later_module(add_slots);
    registry_add_service(&service);
    verify_all();
    STORE_RELEASE(is_watching, true);
}

static bool holds_hook_or_slot(struct address_range range) {
    if (range_holds(own_extent, range.start) || range_holds(range, own_extent.start)) return true;
    for (size_t i = 0; i < LOAD_ACQUIRE(slot_count); i++)
        if (range_holds(range, (uintptr_t)slots[i].address)) return true;
    return false;
}

/* A patch is mostly made between two of these calls. It may be undone before the program exits, and
 * the program may be killed. */
EXPORTED int mprotect(void *start, size_t size, int protection) {
    if (protection & PROT_WRITE) add_heap_hooks(); /* a constructor may run before the runtime's */
    struct address_range pages = {(uintptr_t)start, round_up(size, os_page_size())};
    if (!(protection & PROT_WRITE)) heap_pages_notice_protection(pages);
    int result = OS_NEXT(mprotect)(start, size, protection);
    if (!LOAD_ACQUIRE(is_watching) || !(protection & PROT_READ)) return result;
    if (holds_hook_or_slot(pages) && cairn_enter()) {
        verify_all();
        cairn_leave();
    }
    return result;
}
