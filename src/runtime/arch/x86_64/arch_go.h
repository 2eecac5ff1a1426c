/* arch_go.h: the code of Go's runtime.exit on x86-64, from its sys_linux_amd64.s. */
#pragma once
#include <string.h>

#include "runtime/util/compiler.h"

enum { ARCH_GO_EXIT_BYTES = 19, ARCH_GO_FUNCTION_ALIGNMENT = 16 };

/* With as much of the padding after it as the jump needs. */
static inline bool arch_is_go_exit(const uint8_t *code) {
    static const uint8_t expected[ARCH_GO_EXIT_BYTES] = {
        0x8b, 0x7c, 0x24, 0x08,       /* mov 8(%rsp), %edi */
        0xb8, 0xe7, 0x00, 0x00, 0x00, /* mov $SYS_exit_group, %eax */
        0x0f, 0x05,                   /* syscall */
        0xc3,                         /* ret */
        0xcc, 0xcc, 0xcc, 0xcc, 0xcc, 0xcc, 0xcc,
    };
    return memcmp(code, expected, sizeof expected) == 0;
}

/* Since Go 1.17, r14 holds the goroutine. The hook gets a stack that is aligned only to 8 bytes. */
static inline void arch_redirect_go_exit(uint8_t *code, void (*hook)(int, uintptr_t goroutine)) {
    static const uint8_t start[] = {0x4c, 0x89, 0xf6, 0x48, 0xb8}; /* mov %r14, %rsi; movabs */
    static const uint8_t end[] = {0xff, 0xe0};                     /* jmp *%rax */
    code += 4;
    memcpy(code, start, sizeof start);
    memcpy(code + sizeof start, &hook, sizeof hook);
    memcpy(code + sizeof start + sizeof hook, end, sizeof end);
}

#define ARCH_CALLED_FROM_GO __attribute__((force_align_arg_pointer))
