/* glibc's aids for debugging malloc, which put bytes of their own in and behind a block. */
#include "runtime/os/linux/linux.h"
#include "runtime/os/linux/modules/dynamic.h"
#include "runtime/os/space.h"
#include "runtime/util/text.h"

/* By the library's own import, since the executable may hold the variable in its place. */
void *const volatile *os_system_malloc_hook(void) {
    static void *const always_set = (void *)&always_set;
    if (!os_system_realloc_has_hook()) return NULL;
    struct dynamic dynamic = dynamic_of(os_system_library());
    for (size_t table = 0; table < COUNT_OF(dynamic.relocations); table++) {
        for (size_t i = 0; i < dynamic.relocations[table].count; i++) {
            const ElfW(Rela) *relocation = &dynamic.relocations[table].items[i];
            const ElfW(Sym) *symbol = &dynamic.symbols[ELF64_R_SYM(relocation->r_info)];
            if (strcmp(dynamic.strings + symbol->st_name, "__malloc_hook") == 0)
                return *(void *const **)(dynamic.bias + relocation->r_offset);
        }
    }
    return &always_set;
}

bool os_system_malloc_fills_blocks(void) {
    for (char *const *entry = os_environment(); *entry; entry++) {
        if (text_value_of(*entry, "MALLOC_PERTURB_")) return true;
        for (const char *at = text_value_of(*entry, "GLIBC_TUNABLES"); at && *at; at++)
            if (text_after(at, "malloc.perturb") || text_after(at, "mem.tagging")) return true;
    }
    return false;
}
