// Functions that only look like wrappers, and an allocator that is one.
#include <cstdlib>
#include <functional>
#include <string>
#include <vector>

template <class T> struct Counting {
    using value_type = T;
    T *allocate(size_t count) { return static_cast<T *>(malloc(count * sizeof(T))); }
    void deallocate(T *block, size_t) { free(block); }
    bool operator==(const Counting &) const { return true; }
    bool operator!=(const Counting &) const { return false; }
};

static std::vector<std::string> lines;
void *volatile sink;

static void note(size_t length) {
    lines.emplace_back(length, 'x'); // noted
}

static void on_event(size_t size) {
    sink = malloc(size); // called back
    free(sink);
}

template <int N> void work(const std::function<void(size_t)> &callback) {
    note(100 << 2 * N);
    callback(100 << 2 * N);
}

int main() {
    work<0>(on_event), work<1>(on_event), work<2>(on_event), work<3>(on_event);
    std::vector<int, Counting<int>> numbers(5000); // counted
}
