#include "symbols/elf/allocator_calls.h"

#include "base/idmap.h"
#include "symbols/elf/elf_code.h"
#include "symbols/elf/symtab.h"

/* `slots` leads from a slot of the global offset table to its allocator_function. */
static void note_slot(void *slots, uint64_t slot, const char *name) {
    for (enum allocator_function function = ALLOCATOR_MALLOC; function < ALLOCATOR_COUNT;
         function++)
        if (strcmp(name, allocator_symbol(function)) == 0) idmap_add(slots, slot, function);
}

/* The slot through which the call that returns to `end` goes; or 0. */
static uint64_t slot_of_call(const struct elf_code *code, uint64_t end) {
    bool is_slot;
    uint64_t target = elf_code_call_target(code, end, &is_slot);
    return is_slot ? target : elf_code_stub_slot(code, target);
}

void allocator_calls_find(const struct elf_file *file, struct query *queries, size_t count) {
    struct idmap slots = {0};
    symtab_each_slot(file, note_slot, &slots);
    struct elf_code code = elf_code_find(slots.count ? file : NULL, "");
    for (size_t i = 0; slots.count && i < count; i++) {
        uint32_t function = idmap_find(&slots, slot_of_call(&code, queries[i].address + 1));
        if (function != IDMAP_NONE) queries[i].allocator = function;
    }
    idmap_free(&slots);
    VEC_FREE(code.sections);
}
