/* arch_go.h: Go's runtime.exit is not recognised on aarch64, so it counts as any raw exit does. */
#pragma once
#include "runtime/util/compiler.h"

enum { ARCH_GO_EXIT_BYTES = 16, ARCH_GO_FUNCTION_ALIGNMENT = 16 };

static inline bool arch_is_go_exit(const uint8_t *code) {
    (void)code;
    return false;
}

static inline void arch_redirect_go_exit(const uint8_t *code,
                                         void (*hook)(int, uintptr_t goroutine)) {
    (void)code, (void)hook;
}

#define ARCH_CALLED_FROM_GO
