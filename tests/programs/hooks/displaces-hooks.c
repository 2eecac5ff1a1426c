/* displaces-hooks WAY FUNCTION [kill]: puts a function of its own in the place of another, as
 * interposing libraries do. "code" writes a jump over what dlsym finds, and "slot" changes this
 * program's import slot. With "undone" the jump is taken out again. */
#include <dlfcn.h>
#include <link.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "../common/site.h"

static void *own_mmap(void *at, size_t size, int protection, int flags, int fd, off_t offset) {
    return (void *)syscall(SYS_mmap, at, size, protection, flags, fd, offset);
}

static ssize_t own_write(int fd, const void *bytes, size_t size) {
    return syscall(SYS_write, fd, bytes, size);
}

static void *own_calloc(size_t count, size_t size) {
    return own_mmap(NULL, count * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void protect(void *address, int protection) {
    uintptr_t page = (uintptr_t)address & -(uintptr_t)getpagesize();
    CHECK(mprotect((void *)page, (uintptr_t)address + 16 - page, protection) == 0);
}

static void write_code(char *code, const void *bytes) {
    protect(code, PROT_READ | PROT_WRITE | PROT_EXEC);
    memcpy(code, bytes, 16);
    __builtin___clear_cache(code, code + 16);
    protect(code, PROT_READ | PROT_EXEC);
}

static void write_jump(char *code, void *target) {
#ifdef __x86_64__
    unsigned char jump[16] = {0xff, 0x25, 2, 0, 0, 0}; /* jmp *2(%rip) */
#else
    unsigned char jump[16] = {0x50, 0, 0, 0x58, 0, 2, 0x1f, 0xd6}; /* ldr x16, 8; br x16 */
#endif
    memcpy(jump + 8, &target, sizeof target);
    write_code(code, jump);
}

/* The slots of lazy binding are writable as they are. */
static void change_slot(const char *name, void *target) {
    uintptr_t bias = _r_debug.r_map->l_addr;
    uintptr_t values[DT_NUM] = {0};
    for (const ElfW(Dyn) *entry = _DYNAMIC; entry->d_tag; entry++)
        if (entry->d_tag < DT_NUM) values[entry->d_tag] = entry->d_un.d_val;
    const ElfW(Rela) *relocations = (const void *)values[DT_JMPREL];
    const ElfW(Sym) *symbols = (const void *)values[DT_SYMTAB];
    for (size_t i = 0; i < values[DT_PLTRELSZ] / sizeof *relocations; i++) {
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        if (strcmp((const char *)values[DT_STRTAB] + symbol->st_name, name) == 0)
            *(void *volatile *)(bias + relocations[i].r_offset) = target;
    }
}

/* A variable that the program may change: it is no import slot. */
void *(*volatile allocate)(size_t size) = malloc;

int main(int count, char **words) {
    CHECK(count >= 3);
    const char *way = words[1], *name = words[2];
    void *own = !strcmp(name, "mmap")    ? (void *)own_mmap
                : !strcmp(name, "write") ? (void *)own_write
                                         : (void *)own_calloc;
    char *code = dlsym(RTLD_DEFAULT, name);
    char before[16];
    memcpy(before, code, sizeof before);
    if (!strcmp(way, "code") || !strcmp(way, "undone")) write_jump(code, own);
    if (!strcmp(way, "slot")) change_slot(name, own);
    allocate = NULL;
    keep(calloc(1, 1000));
    keep(mmap(NULL, 1 << 20, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    CHECK(write(STDOUT_FILENO, "done\n", 5) == 5);
    if (!strcmp(way, "undone")) write_code(code, before);
    if (count > 3) raise(SIGKILL);
    return 0;
}
