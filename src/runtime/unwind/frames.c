#include "runtime/unwind/frames.h"

#include "runtime/base/arena.h"
#include "runtime/base/counters.h"
#include "runtime/profile/call_tree.h"
#include "runtime/unwind/calls.h"
#include "runtime/unwind/cfi_bytes.h"
#include "runtime/unwind/os/bare_code.h"

enum { OP_DEREF = 0x06, OP_FROM_FP = 0x70 + ARCH_FRAME_REGISTER, ENTRY_CODE_SIZE = 128 };

/* The saved frame pointer, with the return address above it. */
static const struct rule frame_pointer_rule = {.kind = RULE_GUESS,
                                               .cfa_offset = 2 * sizeof(uintptr_t),
                                               .restores_fp = true,
                                               .return_offset = -(int)sizeof(uintptr_t),
                                               .fp_offset = -2 * (int)sizeof(uintptr_t)};

static bool fits(int64_t offset, int32_t *out) {
    *out = (int32_t)offset;
    return *out == offset && offset % (int64_t)sizeof(uintptr_t) == 0;
}

/* Matches "fp + offset", or a load from there. */
static bool is_relative_to_fp(const struct cfi_rule *rule, bool loaded, int32_t *offset) {
    struct cfi_bytes code = {rule->expression, rule->expression + rule->expression_size};
    return bytes_u8(&code) == OP_FROM_FP && fits((int64_t)bytes_sleb(&code), offset) &&
           (!loaded || bytes_u8(&code) == OP_DEREF) && !bytes_failed(&code) && !bytes_left(&code);
}

static struct rule reduce(const struct cfi_row *row, const struct cfi_entry *entry) {
    const struct rule complex_rule = {.kind = RULE_COMPLEX};
    const struct cfi_rule *cfa = &row->cfa;
    const struct cfi_rule *address = &row->registers[entry->return_register];
    const struct cfi_rule *fp = &row->registers[ARCH_FRAME_REGISTER];
    if (address->kind == CFI_UNDEFINED) return (struct rule){.kind = RULE_OUTERMOST};

    struct rule rule = {.restores_fp = fp->kind != CFI_SAME};
    if (entry->is_signal_frame || row->registers[ARCH_STACK_REGISTER].kind != CFI_SAME ||
        address->kind != CFI_AT_OFFSET || !fits(address->offset, &rule.return_offset))
        return complex_rule;
    if (cfa->kind == CFI_IS_EXPRESSION) {
        rule.kind = RULE_REALIGNED;
        bool usual = is_relative_to_fp(cfa, true, &rule.cfa_offset) &&
                     fp->kind == CFI_AT_EXPRESSION && is_relative_to_fp(fp, false, &rule.fp_offset);
        return usual ? rule : complex_rule;
    }
    rule.kind = cfa->number == ARCH_STACK_REGISTER ? RULE_FROM_SP : RULE_FROM_FP;
    bool usual =
        (cfa->number == ARCH_STACK_REGISTER || cfa->number == ARCH_FRAME_REGISTER) &&
        fits(cfa->offset, &rule.cfa_offset) &&
        (!rule.restores_fp || (fp->kind == CFI_AT_OFFSET && fits(fp->offset, &rule.fp_offset)));
    return usual ? rule : complex_rule;
}

static struct rule find_rule(struct cfi_machine *machine, const struct module *module, uintptr_t ip,
                             uintptr_t address, struct frame_record *record) {
    struct cfi_entry entry;
    enum cfi_result result = find_entry(module, &address, &entry);
    if (result == CFI_FOUND && cfi_run(machine, &entry, address)) {
        record->into_function = (uint32_t)(address - entry.start);
        return reduce(&machine->row, &entry);
    }
    if (result != CFI_ABSENT) counter_add(COUNTER_UNWIND_RULES_SUSPICIOUS, 1);
    /* The loader's entry point, below every library's constructor, has no unwind entry. */
    if (module->entry_point && address - module->entry_point < ENTRY_CODE_SIZE &&
        (module->record->flags & MODULE_EXECUTABLE || range_holds(os_loader_extent(), address))) {
        record->into_function = (uint32_t)(address - module->entry_point);
        return (struct rule){.kind = RULE_OUTERMOST};
    }
    struct rule derived;
    if (os_derive_rule(ip, address != ip, &derived)) return derived;
    record->flags |= FRAME_NO_RULE;
    return frame_pointer_rule;
}

static struct code_frame *new_frame(struct cfi_machine *machine, const struct module *module,
                                    uintptr_t ip, bool is_return) {
    /* A coroutine's base was never called: its address is a function's first byte. */
    bool is_base = is_return && os_is_coroutine_base(ip);
    uintptr_t address = address_to_look_up(ip, is_return && !is_base);
    struct frame_record record = {.kind = FRAME_CODE,
                                  .flags = address != ip ? FRAME_RETURN : 0,
                                  .module = module->id,
                                  .address = address - module->bias};
    struct rule rule = is_base ? (struct rule){.kind = RULE_OUTERMOST}
                               : find_rule(machine, module, ip, address, &record);
    uint32_t id = call_tree_add_frame(&record);
    struct code_frame *frame = id ? arena_allocate(sizeof *frame) : NULL;
    if (!frame) return NULL;
    *frame = (struct code_frame){.id = id, .rule = rule};
    counter_add(COUNTER_UNWIND_RULES, 1);
    return frame;
}

const struct code_frame *code_frame_at(struct cfi_machine *machine, uintptr_t ip, bool is_return) {
    struct module *module = module_at(address_to_look_up(ip, is_return));
    if (!module) return NULL;
    uintptr_t key = (ip - module->bias) * 2 + is_return;
    uint64_t hash = hash_word(key);
    struct code_frame **link = &module->frames[hash >> (64 - module->frame_bits)];
    struct code_frame *created = NULL;
    for (hash <<= module->frame_bits;; hash <<= 1) {
        struct code_frame *frame = LOAD_ACQUIRE(*link);
        if (!frame) {
            if (!created && !(created = new_frame(machine, module, ip, is_return))) return NULL;
            created->key = key;
            if (COMPARE_SWAP(*link, frame, created)) return created;
        }
        if (frame->key == key) return frame;
        link = &frame->children[hash >> 63];
    }
}
