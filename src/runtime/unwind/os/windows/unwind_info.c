/* unwind/cfi.h's first two steps for a PE image, as Microsoft's "x64 exception handling" defines
 * its tables. A function's codes list what its prologue did to the stack, last first. They become
 * the same row as DWARF gives, so the walker and its caches are those of Linux. The tables' `index`
 * is the image. */
#include "runtime/os/windows/system.h"
#include "runtime/unwind/cfi_bytes.h"

enum operation {
    PUSH,
    ALLOCATE_LARGE,
    ALLOCATE_SMALL,
    SET_FRAME_POINTER,
    SAVE,
    SAVE_FAR,
    EPILOGUE, /* of version 2 */
    SAVE_VECTOR = 8,
    SAVE_VECTOR_FAR,
    PUSH_MACHINE_FRAME,
};

enum { CHAINED = 4 << 3, VERSION_MASK = 7, MAX_CHAIN = 32, WORD_SIZE = 8, SLOT_SIZE = 2 };
/* A machine frame holds ip, the code segment and the flags before sp. */
enum { MACHINE_FRAME_SP = 3 * WORD_SIZE };

struct info {
    struct cfi_bytes codes;
    unsigned version, frame_register, frame_offset;
    const RUNTIME_FUNCTION *parent; /* whose whole prologue ran before this one */
};

struct code {
    unsigned done_at; /* the offset just past its instruction */
    enum operation operation;
    unsigned operand;
    int64_t amount;
};

/* Offsets count from sp as the prologue left it. */
struct undoing {
    struct cfi_row *row;
    int64_t sp;
    int64_t frame_pointer; /* where the row's CFA register points */
};

static struct cfi_bytes bytes_from(struct cfi_bytes image, uint64_t offset) {
    bytes_take(&image, offset);
    return image;
}

static bool read_info(struct cfi_bytes image, const RUNTIME_FUNCTION *function, struct info *out) {
    /* An odd offset leads to another entry, whose information this one shares. */
    if (function->UnwindData & 1) {
        struct cfi_bytes rest = bytes_from(image, function->UnwindData - 1);
        *out = (struct info){.parent = (const void *)bytes_take(&rest, sizeof *function).at};
        return out->parent != NULL;
    }
    struct cfi_bytes bytes = bytes_from(image, function->UnwindData);
    uint8_t flags = bytes_u8(&bytes);
    bytes_u8(&bytes);
    size_t slots = bytes_u8(&bytes);
    uint8_t frame = bytes_u8(&bytes);
    *out = (struct info){.codes = bytes_take(&bytes, slots * SLOT_SIZE),
                         .version = flags & VERSION_MASK,
                         .frame_register = frame & 15,
                         .frame_offset = frame & ~15U};
    if (flags & CHAINED) {
        bytes_take(&bytes, slots % 2 * SLOT_SIZE);
        out->parent = (const void *)bytes_take(&bytes, sizeof *function).at;
    }
    return !bytes_failed(&bytes) && (out->version == 1 || out->version == 2);
}

static struct code next_code(struct info *info) {
    struct cfi_bytes *bytes = &info->codes;
    struct code code = {.done_at = bytes_u8(bytes)};
    uint8_t packed = bytes_u8(bytes);
    code.operation = packed & 15;
    code.operand = packed >> 4;
    switch (code.operation) {
    case ALLOCATE_SMALL: code.amount = (code.operand + 1) * WORD_SIZE; break;
    case ALLOCATE_LARGE:
        code.amount = (int64_t)(code.operand ? bytes_unsigned(bytes, 4)
                                             : bytes_unsigned(bytes, 2) * WORD_SIZE);
        break;
    case SAVE:
    case SAVE_VECTOR: code.amount = (int64_t)bytes_unsigned(bytes, 2) * WORD_SIZE; break;
    case SAVE_FAR:
    case SAVE_VECTOR_FAR: code.amount = (int64_t)bytes_unsigned(bytes, 4); break;
    case PUSH:
    case SET_FRAME_POINTER:
    case PUSH_MACHINE_FRAME: break;
    default:
        if (code.operation != EPILOGUE || info->version == 1) *bytes = (struct cfi_bytes){0};
    }
    return code;
}

static int64_t stack_taken_by(struct code code) {
    if (code.operation == PUSH) return WORD_SIZE;
    return code.operation == ALLOCATE_SMALL || code.operation == ALLOCATE_LARGE ? code.amount : 0;
}

/* Saves count from sp as it was when the frame pointer was set, if one was. */
static int64_t base_of_saves(struct info info, uint64_t progress, int64_t sp) {
    for (int64_t then = sp; bytes_left(&info.codes);) {
        struct code code = next_code(&info);
        if (code.done_at > progress) continue;
        if (code.operation == SET_FRAME_POINTER) return then;
        then += stack_taken_by(code);
    }
    return sp;
}

static void note_save(struct undoing *undoing, unsigned dwarf_number, int64_t offset) {
    undoing->row->registers[dwarf_number] =
        (struct cfi_rule){.kind = CFI_AT_OFFSET, .offset = offset};
}

static bool undo_prologue(struct undoing *undoing, struct info info, uint64_t progress) {
    int64_t base = base_of_saves(info, progress, undoing->sp);
    while (bytes_left(&info.codes)) {
        struct code code = next_code(&info);
        if (bytes_failed(&info.codes)) return false;
        if (code.done_at > progress) continue;
        unsigned number = arch_dwarf_register(code.operand);
        if (code.operation == PUSH) note_save(undoing, number, undoing->sp);
        if (code.operation == SAVE || code.operation == SAVE_FAR)
            note_save(undoing, number, base + code.amount);
        if (code.operation == SET_FRAME_POINTER) {
            undoing->row->cfa.number = (uint16_t)arch_dwarf_register(info.frame_register);
            undoing->frame_pointer = undoing->sp + info.frame_offset;
        }
        if (code.operation == PUSH_MACHINE_FRAME) {
            undoing->sp += code.operand ? WORD_SIZE : 0; /* an error code */
            note_save(undoing, ARCH_STACK_REGISTER, undoing->sp + MACHINE_FRAME_SP);
        }
        undoing->sp += stack_taken_by(code);
    }
    return true;
}

static bool undo_chain(struct undoing *undoing, const struct cfi_entry *entry, uint64_t progress) {
    const RUNTIME_FUNCTION *function = (const void *)entry->program.at;
    for (int links = 0; function; links++, progress = UINT64_MAX) {
        struct info info;
        if (links == MAX_CHAIN || !read_info(entry->cie_program, function, &info) ||
            !undo_prologue(undoing, info, progress))
            return false;
        function = info.parent;
    }
    return true;
}

bool cfi_run(struct cfi_machine *machine, const struct cfi_entry *entry, uintptr_t address) {
    struct cfi_row *row = &machine->row;
    *row = (struct cfi_row){.cfa = {.kind = CFI_IS_REGISTER, .number = ARCH_STACK_REGISTER}};
    struct undoing undoing = {.row = row};
    if (!undo_chain(&undoing, entry, address - entry->start)) return false;
    note_save(&undoing, ARCH_RETURN_REGISTER, undoing.sp);
    int64_t cfa = undoing.sp + WORD_SIZE;
    row->cfa.offset = cfa - undoing.frame_pointer;
    for (size_t i = 0; i < ARCH_REGISTER_COUNT; i++)
        if (row->registers[i].kind == CFI_AT_OFFSET) row->registers[i].offset -= cfa;
    return true;
}

static const RUNTIME_FUNCTION *function_at(os_module module, uint64_t offset) {
    struct address_range table = image_directory(module, IMAGE_DIRECTORY_ENTRY_EXCEPTION);
    const RUNTIME_FUNCTION *functions = (const RUNTIME_FUNCTION *)table.start;
    for (size_t low = 0, high = table.size / sizeof *functions; low < high;) {
        size_t middle = (low + high) / 2;
        if (offset < functions[middle].BeginAddress)
            high = middle;
        else if (offset >= functions[middle].EndAddress)
            low = middle + 1;
        else
            return &functions[middle];
    }
    return NULL;
}

static bool pushes_machine_frame(struct info info) {
    while (bytes_left(&info.codes))
        if (next_code(&info).operation == PUSH_MACHINE_FRAME) return true;
    return false;
}

enum cfi_result cfi_find(const struct cfi_tables *tables, uintptr_t address,
                         struct cfi_entry *out) {
    uintptr_t image = (uintptr_t)tables->index;
    const RUNTIME_FUNCTION *function = image ? function_at(tables->index, address - image) : NULL;
    struct info info;
    if (!function) return CFI_ABSENT;
    if (!read_info(tables->readable, function, &info)) return CFI_MALFORMED;
    *out =
        (struct cfi_entry){.start = image + function->BeginAddress,
                           .end = image + function->EndAddress,
                           .cie_program = tables->readable,
                           .program = {(const uint8_t *)function, (const uint8_t *)(function + 1)},
                           .return_register = ARCH_RETURN_REGISTER,
                           .is_signal_frame = pushes_machine_frame(info)};
    return CFI_FOUND;
}
