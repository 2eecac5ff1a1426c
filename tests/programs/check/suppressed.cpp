// Loses one block in each of many ways. Every block has its own size, which identifies it.
#include <cstdlib>
#include <cstring>
#include <new>
#include <pthread.h>
#include <string>

#define KEPT __attribute__((noinline))
#define INLINED inline __attribute__((always_inline))
#define LOSE(block) (sink = (block), sink = nullptr)

void *volatile sink;
const char *volatile word = "twelve bytes";

template <int N> struct Bytes { char bytes[N]; };
struct alignas(64) Aligned {
    char bytes[192];
};

namespace shop {
struct Basket {
    KEPT Basket() { LOSE(new Bytes<21>); }
    KEPT void fill(int) { LOSE(new char[22]); }
    KEPT void fill(const char *) { LOSE(new (std::nothrow) char[23]); }
    KEPT std::string label() const { return LOSE(new Aligned), ""; }
    INLINED void top_up(long) { LOSE(malloc(24)); }
};
template <class T> KEPT T *make() { return LOSE(new T), nullptr; }
} // namespace shop

static KEPT void cloned(int size, int more) { LOSE(malloc(size + more)); }

KEPT void in_c() {
    void *block = nullptr;
    LOSE(malloc(31));
    LOSE(calloc(1, 32));
    LOSE(strdup(word));
    if (posix_memalign(&block, 64, 33) == 0) LOSE(block);
    *static_cast<void *volatile *>(&block) = nullptr;
}

KEPT void grow() {
    sink = malloc(1);
    LOSE(realloc(sink, 34));
}

KEPT void in_library() {
    alignas(std::string) char place[sizeof(std::string)];
    (new (place) std::string)->reserve(strlen(word) + 88);
    explicit_bzero(place, sizeof place);
}

template <int N> KEPT void descend() {
    descend<N - 1>();
    sink = nullptr;
}
template <> KEPT void descend<0>() { LOSE(malloc(35)); }

void *work(void *) { return LOSE(malloc(36)), nullptr; }

struct Global {
    KEPT ~Global() { LOSE(malloc(37)); }
} global;

KEPT void wipe_stack() {
    char area[8192];
    explicit_bzero(area, sizeof area);
}

int main() {
    shop::Basket basket;
    basket.fill(1);
    basket.fill("");
    basket.label();
    basket.top_up(1);
    shop::make<Bytes<25>>();
    shop::make<Bytes<26>>();
    cloned(20, 7);
    LOSE(malloc(28));
    in_c();
    grow();
    in_library();
    descend<14>();
    pthread_t thread;
    if (pthread_create(&thread, nullptr, work, nullptr) || pthread_join(thread, nullptr)) return 1;
    wipe_stack();
}
