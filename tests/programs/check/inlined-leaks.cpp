// Loses blocks in inlined functions. Each of -DNEW=1, 2 and 3 adds a leak of 1000 bytes.
#include <cstdlib>
#include <cstring>

#define KEPT __attribute__((noinline))
#define INLINED inline __attribute__((always_inline))
#define LOSE(block) (sink = (block), sink = nullptr)
#ifdef NEVER_INLINE
#undef INLINED
#define INLINED KEPT
#endif

void *volatile sink;

namespace shop {
INLINED void *reserve(int size) { return sink = malloc(size); }
INLINED void known() { LOSE(malloc(10)); }
INLINED void added() { LOSE(malloc(1000)); }
INLINED void added_above() { LOSE(reserve(1000)); }
KEPT void added_call() { LOSE(malloc(1000)); }
} // namespace shop

KEPT void serve() {
    shop::known();
    LOSE(malloc(20));
    LOSE(shop::reserve(30));
#if NEW == 1
    shop::added();
#elif NEW == 2
    shop::added_above();
#elif NEW == 3
    shop::added_call();
#endif
}

KEPT void wipe_stack() {
    char area[8192];
    explicit_bzero(area, sizeof area);
}

int main() {
    serve();
    []() KEPT { shop::known(), sink = nullptr; }();
    wipe_stack();
}
