/* Allocates below code whose unwind information is missing or wrong. The argument names a
 * scene, and each scene's blocks have a size of their own. */
#include <pthread.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

#include "../common/site.h"

typedef void callback(void);
void framed(callback *next), frameless(callback *next), no_call(callback *next);
void malformed(callback *next);
void obscure(callback *next, uintptr_t fp);
void roomy(callback *next, uintptr_t fp), vast(callback *next, uintptr_t fp);

#define ROUTINE(name, code) \
    __asm__(".text; .type " #name ", @function; " #name ": " code "; .size " #name ", . - " #name)
#ifdef __aarch64__
#define ENTER(size) "stp x29, x30, [sp, #-" #size "]!;"
#define LEAVE(size) "ldp x29, x30, [sp], #" #size "; ret"
enum { FRAMED_SIZE = 20 };
ROUTINE(framed, ENTER(48) "mov x29, sp; blr x0;" LEAVE(48));
ROUTINE(frameless, "str x30, [sp, #-32]!; blr x0; ldr x30, [sp], #32; ret");
ROUTINE(roomy, ENTER(32) "mov x29, x1; sub sp, sp, #1024; blr x0; add sp, sp, #1024;" LEAVE(32));
/* These two have no epilogue that tells the size of their frames. */
ROUTINE(
    obscure,
    ENTER(32) "mov x29, x1; sub sp, sp, #1024; blr x0; add x9, sp, #1024; mov sp, x9;" LEAVE(32));
ROUTINE(vast, ENTER(16) "mov x29, x1; mov x9, #512; 1: stp xzr, xzr, [sp, #-16]!; sub x9, x9, #1;"
                        "cbnz x9, 1b; blr x0; add x9, sp, #8192; mov sp, x9;" LEAVE(16));
ROUTINE(no_call, ".cfi_startproc;" ENTER(
                     16) ".cfi_def_cfa_offset 16; .cfi_offset x29, -16;"
                         ".cfi_offset x30, -8; adr x30, 1f; mov x16, x0; br x16; nop; 1:" LEAVE(
                             16) "; .cfi_endproc");
/* It restores a state that was never remembered. */
ROUTINE(malformed, ".cfi_startproc; .cfi_escape 0x0b;" ENTER(16) "mov x29, sp; blr x0;" LEAVE(
                       16) "; .cfi_endproc");
#else
enum { FRAMED_SIZE = 8 };
ROUTINE(framed, "push %rbp; mov %rsp, %rbp; call *%rdi; leave; ret");
ROUTINE(frameless, "push $0; call *%rdi; pop %rax; ret");
ROUTINE(roomy, "push %rbp; mov %rsi, %rbp; sub $1024, %rsp; call *%rdi; add $1024, %rsp;"
               "pop %rbp; ret");
/* These two have no epilogue that tells the size of their frames. */
ROUTINE(obscure, "push %rbp; mov %rsi, %rbp; sub $1024, %rsp; call *%rdi; mov 1024(%rsp), %rbp;"
                 "lea 1032(%rsp), %rsp; jmp 1f; leave; 1: ret");
ROUTINE(vast, "push %rbp; mov %rsi, %rbp; mov %rdi, %rdx; mov $1024, %ecx; 1: push $0; loop 1b;"
              "call *%rdx; lea 8192(%rsp), %rsp; pop %rbp; ret");
ROUTINE(no_call, ".cfi_startproc; push $0; .cfi_adjust_cfa_offset 8; lea 1f(%rip), %rax; push %rax;"
                 "jmp *%rdi; .fill 8, 1, 0x90; 1: pop %rax; ret; .cfi_endproc");
/* It restores a state that was never remembered. */
ROUTINE(malformed, ".cfi_startproc; .cfi_escape 0x0b; push %rbp; mov %rsp, %rbp; call *%rdi; leave;"
                   "ret; .cfi_endproc");
#endif

static size_t size;
static volatile int work;
static void (*volatile indirect)(callback *, uintptr_t) = roomy;

SITE void leaf(void) { keep(malloc(size)); }
SITE void idle(void) { work++; }
static callback *volatile idler = idle;

/* Leaves return addresses, of direct and indirect calls, where the next routine's frame will be. */
SITE void litter(int depth) {
    if (depth) litter(depth - 1);
    idler();
    work++;
}

SITE void left(void) { size = 1, litter(8), roomy(leaf, 0x55), work++; }
SITE void right(void) { size = 1000, litter(8), obscure(leaf, 0x55), work++; }
SITE void by_pointer(void) { size = 1000000, indirect(leaf, 0), work++; }
SITE void by_frameless(void) { size = 7, frameless(leaf), work++; }

SITE void *on_guarded_stack(void *guard) {
    vast(leaf, (uintptr_t)guard);
    return NULL;
}

static void run_below_guard_page(void) {
    enum { STACK = 256 << 10, GUARD = 64 << 10 };
    char *stack =
        mmap(NULL, STACK + GUARD, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pthread_attr_t attributes;
    pthread_t thread;
    CHECK(!mprotect(stack + STACK, GUARD, PROT_NONE) && !pthread_attr_init(&attributes) &&
          !pthread_attr_setstack(&attributes, stack, STACK) &&
          !pthread_create(&thread, &attributes, on_guarded_stack, stack + STACK));
    pthread_join(thread, NULL);
}

/* A copy of `framed`, named in a perf map as a JIT would name it. */
SITE void generate(const char *earlier_name) {
    void *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(code != MAP_FAILED);
    memcpy(code, (void *)framed, FRAMED_SIZE);
    __builtin___clear_cache(code, (char *)code + FRAMED_SIZE);
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    CHECK(map);
    fprintf(map, "junk\n\n%jx 8\n", (uintmax_t)(uintptr_t)code);
    if (earlier_name)
        fprintf(map, "%jx %x %s\n", (uintmax_t)(uintptr_t)code, FRAMED_SIZE, earlier_name);
    fprintf(map, "%p %#x JS:*hot loop a.js:3\r\n%p 100 neighbour\n", code, FRAMED_SIZE,
            (char *)code + FRAMED_SIZE);
    fclose(map);
    puts(path);
    ((void (*)(callback *))code)(leaf);
    work++;
}

int main(int argc, char **argv) {
    CHECK(argc >= 2);
    size = 4321;
    if (strcmp(argv[1], "framed") == 0) framed(leaf);
    if (strcmp(argv[1], "no-call") == 0) no_call(leaf);
    if (strcmp(argv[1], "malformed") == 0) malformed(leaf);
    if (strcmp(argv[1], "hopeless") == 0) run_below_guard_page();
    if (strcmp(argv[1], "jit") == 0) generate(argv[2]);
    for (int i = 0; i < 100 && strcmp(argv[1], "scanned") == 0; i++)
        left(), right(), by_pointer(), by_frameless();
    return 0;
}
