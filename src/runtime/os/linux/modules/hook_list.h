/* hook_list.h: the hooks that have been installed, kept for telling later whether other code has
 * displaced one. Context: any, lock-free. An entry is complete once its `code` is set, which is
 * stored with release and must be loaded with acquire. */
#pragma once
#include "runtime/util/compiler.h"

enum { MAX_HOOKS = 768 };

struct hook {
    const char *name;
    const void *original; /* what it calls */
    const unsigned char *code;
    unsigned char first_bytes[16];
    char culprit[23]; /* the module that displaced it; empty if unknown */
    bool is_displaced;
};
extern INTERNAL struct hook hook_list[MAX_HOOKS];

/* `name` must last. */
void hook_list_add(const char *name, const void *code, const void *original);
size_t hook_list_count(void);
