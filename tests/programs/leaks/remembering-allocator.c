/* An allocator library that keeps the addresses of each thread's latest blocks. */
#include <stddef.h>

enum { REMEMBERED = 16 };

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
void *__libc_malloc(size_t size);

static __thread void *volatile latest[REMEMBERED] __attribute__((tls_model("initial-exec")));
static __thread unsigned count __attribute__((tls_model("initial-exec")));

void *malloc(size_t size) { return latest[count++ % REMEMBERED] = __libc_malloc(size); }
