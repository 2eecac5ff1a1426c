#include "launch/attach/code.h"

#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/text.h"
#include "launch/attach/arch.h"
#include "launch/environment.h"

enum { MAX_FRAMES = 1 << 16, ADDRESS_BITS = 48, LONGEST_RESTORER = 16 };

#define DELETED " (deleted)"

struct code {
    const struct target *target;
    Dwfl *session;
    Dwfl_Module *special[CODE_RUNTIME + 1];
    bool is_attached;
};

/* What a module's user data points to. */
struct module_data {
    const struct target *target;
    enum code_owner owner;
    bool is_settled;
};

/* A file that has been deleted or replaced is read from the process's memory. */
static int find_binary(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                       char **path, Elf **elf) {
    const struct module_data *module_data = *data;
    struct stat status;
    if (module_data && !module_data->target->shares_files && name[0] == '/' &&
        fstatat(module_data->target->root, name + 1, &status, 0) == 0 && S_ISREG(status.st_mode))
        return openat(module_data->target->root, name + 1, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    /* From inside a chroot, another mount namespace's paths start outside it. */
    char *gone = name[0] == '/' && !text_ends(name, DELETED) && stat(name, &status) != 0
                     ? concat(name, DELETED, NULL)
                     : NULL;
    int fd = dwfl_linux_proc_find_elf(module, data, gone ? gone : name, base, path, elf);
    free(gone);
    return fd;
}

static int find_no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                              const char *path, const char *link, GElf_Word crc, char **found) {
    (void)module, (void)data, (void)name, (void)base, (void)path, (void)link, (void)crc,
        (void)found;
    return -1;
}

static enum code_owner owner_by_name(const char *path) {
    const char *name = text_basename(path);
    if (text_starts(name, "libc.so") || text_starts(name, "libc-2.")) return CODE_LIBC;
    if (text_starts(name, "ld-linux") || text_starts(name, "ld-2.")) return CODE_LOADER;
    return strstr(name, RUNTIME_NAME) ? CODE_RUNTIME : CODE_PROGRAM;
}

/* Modules come in the order of their addresses, and the first to be loaded lies highest. */
static int register_module(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                           void *argument) {
    (void)base;
    struct code *code = argument;
    enum code_owner owner = owner_by_name(name);
    code->special[owner] = module;
    if (text_starts(name, "[vdso") || text_starts(text_basename(name), "libpthread"))
        owner = CODE_LIBC;
    if (!*data)
        *data = xmemdup(&(struct module_data){code->target, owner, owner != CODE_PROGRAM},
                        sizeof(struct module_data), sizeof(struct module_data));
    return DWARF_CB_OK;
}

static int forget_module(Dwfl_Module *module, void *data, const char *name, Dwarf_Addr base,
                         void *unused) {
    (void)data, (void)name, (void)base, (void)unused;
    void **module_data;
    dwfl_module_info(module, &module_data, NULL, NULL, NULL, NULL, NULL, NULL);
    free(*module_data);
    return DWARF_CB_OK;
}

void code_refresh(struct code *code) {
    pid_t live_thread = code->target->live_thread;
    dwfl_report_begin(code->session);
    dwfl_linux_proc_report(code->session, live_thread);
    dwfl_report_end(code->session, forget_module, NULL);
    memset(code->special, 0, sizeof code->special);
    dwfl_getmodules(code->session, register_module, code, 0);
    if (!code->is_attached)
        code->is_attached = dwfl_linux_proc_attach(code->session, live_thread, true) == 0;
}

struct code *code_open(const struct target *target) {
    static const Dwfl_Callbacks callbacks = {.find_elf = find_binary,
                                             .find_debuginfo = find_no_debug_file};
    struct code *code = xcalloc(1, sizeof *code);
    code->target = target;
    code->session = dwfl_begin(&callbacks);
    if (!code->session) xmalloc_failed(sizeof *code);
    code_refresh(code);
    return code;
}

void code_close(struct code *code) {
    if (!code) return;
    dwfl_report_begin(code->session);
    dwfl_report_end(code->session, forget_module, NULL);
    dwfl_end(code->session);
    free(code);
}

static struct extent definition_in(Dwfl_Module *module, const char *name) {
    size_t length = strlen(name);
    int count = module ? dwfl_module_getsymtab(module) : 0;
    for (int i = count > 0 ? dwfl_module_getsymtab_first_global(module) : 0; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *found = dwfl_module_getsym_info(module, i, &symbol, &address, NULL, NULL, NULL);
        if (found && symbol.st_shndx != SHN_UNDEF && strncmp(found, name, length) == 0 &&
            (!found[length] || found[length] == '@'))
            return (struct extent){address, symbol.st_size};
    }
    return (struct extent){0};
}

struct extent code_symbol(struct code *code, enum code_owner owner, const char *name) {
    return definition_in(code->special[owner], name);
}

struct extent code_extent(struct code *code, enum code_owner owner) {
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    dwfl_module_info(code->special[owner], NULL, &start, &end, NULL, NULL, NULL, NULL);
    return (struct extent){start, end - start};
}

enum code_owner code_owner_at(struct code *code, uint64_t address) {
    Dwfl_Module *module = dwfl_addrmodule(code->session, address);
    void **data;
    Dwarf_Addr end;
    if (!dwfl_module_info(module, &data, NULL, &end, NULL, NULL, NULL, NULL) || address >= end)
        return CODE_PROGRAM;
    struct module_data *module_data = *data;
    if (!module_data->is_settled && definition_in(module, "malloc").start)
        module_data->owner = CODE_ALLOCATOR;
    module_data->is_settled = true;
    return module_data->owner;
}

const char *code_name_at(struct code *code, uint64_t address) {
    Dwfl_Module *module = dwfl_addrmodule(code->session, address);
    GElf_Off offset;
    GElf_Sym symbol;
    const char *name =
        module ? dwfl_module_addrinfo(module, address, &offset, &symbol, NULL, NULL, NULL) : NULL;
    return name && offset < symbol.st_size ? name : NULL;
}

static int add_frame(Dwfl_Frame *state, void *argument) {
    code_frames *frames = argument;
    Dwarf_Addr address;
    bool is_exact;
    if (!dwfl_frame_pc(state, &address, &is_exact)) return DWARF_CB_ABORT;
    if (address >> ADDRESS_BITS) return DWARF_CB_ABORT; /* older libdw leaves signatures on */
    VEC_PUSH(*frames, (struct code_frame){.address = address - !is_exact,
                                          .was_interrupted = is_exact && frames->count});
    return frames->count < MAX_FRAMES ? DWARF_CB_OK : DWARF_CB_ABORT;
}

/* Not every system's has an unwind entry that says what it is. */
static bool returns_from_signal(const struct code *code, const struct code_frame *frame) {
    char bytes[LONGEST_RESTORER];
    return frame->owner == CODE_LIBC &&
           target_read(code->target, frame->address + 1, bytes, sizeof bytes) &&
           arch_find_restorer(bytes, sizeof bytes) == 0;
}

/* makecontext has its function return to the very start of one of libc's, which no call does. */
static bool starts_coroutine(const struct code *code, const struct code_frame *frame) {
    if (frame->owner != CODE_LIBC || frame[-1].owner != CODE_PROGRAM) return false;
    Dwarf_Addr bias = 0;
    Dwarf_Addr start = 0;
    Dwarf_Frame *rules = NULL;
    Dwarf_CFI *table = dwfl_module_eh_cfi(code->special[CODE_LIBC], &bias);
    if (table && dwarf_cfi_addrframe(table, frame->address + 1 - bias, &rules) == 0)
        dwarf_frame_info(rules, &start, NULL, NULL);
    free(rules);
    return start + bias == frame->address + 1;
}

code_frames code_unwind(struct code *code, pid_t thread) {
    code_frames frames = {0};
    dwfl_getthread_frames(code->session, thread, add_frame, &frames);
    VEC_EACH(frame, frames) {
        frame->owner = code_owner_at(code, frame->address);
        frame->was_interrupted |= returns_from_signal(code, frame);
        frame->starts_coroutine = frame > frames.items && starts_coroutine(code, frame);
    }
    return frames;
}
