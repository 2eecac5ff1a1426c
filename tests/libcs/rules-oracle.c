/* Derives a rule at every instruction of a library that has unwind tables, as the runtime does in
 * musl, and compares it with the table's.
 *     rules-oracle LIBRARY */
#include "instructions.h"
#include "runtime/unwind/os/musl/ways_out.h"
#include "site.h"
#include <dlfcn.h>
#include <link.h>

static struct link_map *library;
static struct address_range code;
static struct cfi_tables tables;
static struct { long right, wrong, none; } counts[2]; /* interrupted; after a call */

static int find_segments(struct dl_phdr_info *info, size_t size, void *unused) {
    for (int i = 0; info->dlpi_addr == library->l_addr && i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        const uint8_t *start = (const uint8_t *)(info->dlpi_addr + segment->p_vaddr);
        if (segment->p_type == PT_GNU_EH_FRAME) tables.index = start;
        if (segment->p_type != PT_LOAD) continue;
        if (segment->p_flags & PF_X)
            code = (struct address_range){(uintptr_t)start, segment->p_filesz};
        if (segment->p_flags == PF_R)
            tables.readable = (struct cfi_bytes){start, start + segment->p_filesz};
    }
    return 0;
}

static void compare(const struct cfi_entry *entry, uintptr_t ip, bool is_return) {
    static struct cfi_machine machine;
    const struct cfi_rule *cfa = &machine.row.cfa,
                          *fp = &machine.row.registers[ARCH_FRAME_REGISTER];
    if (!cfi_run(&machine, entry, ip - is_return) || cfa->kind != CFI_IS_REGISTER) return;
    struct rule rule;
    if (find_way_out(code, ip, is_return, &rule) != WAY_FOUND) {
        counts[is_return].none++;
        return;
    }
    /* With a frame pointer, a rule from either register can be right. */
    if (cfa->number == ARCH_FRAME_REGISTER && rule.kind == RULE_FROM_SP) return;
    bool is_right = (rule.kind == RULE_FROM_FP) == (cfa->number == ARCH_FRAME_REGISTER) &&
                    rule.cfa_offset == cfa->offset &&
                    (rule.restores_fp ? fp->kind == CFI_AT_OFFSET && fp->offset == rule.fp_offset
                                      : fp->kind == CFI_SAME || !is_return);
    is_right ? counts[is_return].right++ : counts[is_return].wrong++;
    if (!is_right && getenv("VERBOSE")) printf("%d %lx\n", is_return, ip - library->l_addr);
}

/* False if the instructions do not end where the function does. */
static bool compare_function(const struct cfi_entry *entry) {
    uintptr_t ip = entry->start;
    while (ip < entry->end) {
        struct instruction instruction = instruction_at(ip);
        if (instruction.effect == EFFECT_UNKNOWN) return false;
        const uint8_t *bytes = (const uint8_t *)ip;
        bool is_padding =
            bytes[0] == 0x90 || bytes[0] == 0x66 || (bytes[0] == 0x0f && bytes[1] == 0x1f);
        if (!is_padding) compare(entry, ip, false);
        ip += instruction.length;
        if (instruction.effect == EFFECT_CALLS) compare(entry, ip, true);
    }
    return ip == entry->end;
}

int main(int count, char **words) {
    void *handle = count == 2 ? dlopen(words[1], RTLD_LAZY) : NULL;
    CHECK(handle && dlinfo(handle, RTLD_DI_LINKMAP, &library) == 0);
    dl_iterate_phdr(find_segments, NULL);
    for (uintptr_t at = code.start; at < code.start + code.size - 2 * LONGEST_INSTRUCTION; at++) {
        struct cfi_entry entry;
        if (cfi_find(&tables, at, &entry) != CFI_FOUND) continue;
        CHECK(compare_function(&entry));
        at = entry.end - 1;
    }
    for (int i = 0; i < 2; i++)
        printf("%ld %ld %ld\n", counts[i].right, counts[i].wrong, counts[i].none);
}
