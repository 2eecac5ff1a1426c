/* Reads the shape of a frame from the code all over the C library, and holds it to
 * the library's unwind tables. Prints how many were right, wrong and declined. */
#include <link.h>

#include "../programs/common/site.h"
#include "runtime/unwind/cfi.h"

enum { SAMPLED_ONE_IN = 19 };

struct score {
    long right, wrong, declined;
};

static struct score after_calls, elsewhere;

static void judge(const struct cfi_tables *tables, uintptr_t at, uintptr_t end) {
    static struct cfi_machine machine;
    struct cfi_entry entry;
    bool is_return = arch_follows_call(at);
    if (!is_return && at % SAMPLED_ONE_IN) return;
    if (cfi_find(tables, at - is_return, &entry) != CFI_FOUND || at >= entry.end ||
        !cfi_run(&machine, &entry, at - is_return) || machine.row.cfa.number != ARCH_STACK_REGISTER)
        return;
    struct score *score = is_return ? &after_calls : &elsewhere;
    struct arch_frame frame;
    if (!arch_read_frame(at, (uintptr_t)tables->readable.at, end, is_return, &frame) ||
        frame.is_from_fp) {
        score->declined++;
        return;
    }
    const struct cfi_rule *link = &machine.row.registers[ARCH_LINK_REGISTER];
    /* Between its reload and the table's notice of that, the register is as good as the word. */
    bool has_link = frame.return_at < 0 ? link->kind == CFI_SAME || !is_return
                                        : link->kind == CFI_AT_OFFSET &&
                                              link->offset == frame.return_at - frame.size;
    ++*(has_link && frame.size == machine.row.cfa.offset ? &score->right : &score->wrong);
}

static int judge_if_libc(struct dl_phdr_info *module, size_t size, void *unused) {
    (void)size, (void)unused;
    struct cfi_tables tables = {0};
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        const uint8_t *start = (const uint8_t *)module->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_GNU_EH_FRAME) tables.index = start;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
            tables.readable = (struct cfi_bytes){start, start + segment->p_memsz};
    }
    uintptr_t start = (uintptr_t)tables.readable.at, end = (uintptr_t)tables.readable.end;
    if ((uintptr_t)puts - start >= end - start) return 0;
    for (uintptr_t at = start + 4; at + 4 <= end; at += 4) judge(&tables, at, end);
    return 1;
}

int main(void) {
    CHECK(dl_iterate_phdr(judge_if_libc, NULL) == 1);
    printf("%ld %ld %ld\n", after_calls.right, after_calls.wrong, after_calls.declined);
    printf("%ld %ld %ld\n", elsewhere.right, elsewhere.wrong, elsewhere.declined);
    return 0;
}
