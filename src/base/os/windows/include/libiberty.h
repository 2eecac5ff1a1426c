/* libiberty.h: what the tool uses of libiberty, which nobody packages for mingw. */
#pragma once
#include <stddef.h>

void xmalloc_set_program_name(const char *name);
__attribute__((noreturn)) void xmalloc_failed(size_t size);
__attribute__((malloc, returns_nonnull)) void *xmalloc(size_t size);
__attribute__((malloc, returns_nonnull)) void *xcalloc(size_t count, size_t size);
__attribute__((returns_nonnull)) void *xrealloc(void *block, size_t size);
__attribute__((returns_nonnull)) void *xmemdup(const void *bytes, size_t copied, size_t size);
__attribute__((returns_nonnull)) char *xstrdup(const char *text);
__attribute__((returns_nonnull)) char *xstrndup(const char *text, size_t most);
/* Joins the strings, and then frees `old`, which may be among them. */
__attribute__((returns_nonnull, sentinel)) char *reconcat(char *old, const char *first, ...);
#define concat(...) reconcat(NULL, __VA_ARGS__)
int countargv(char *const *words);
