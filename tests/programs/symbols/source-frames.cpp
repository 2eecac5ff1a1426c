// Code whose addresses have inlined, cold, templated and file-private functions behind them.
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "../common/site.h"

int static_table[100];

namespace {
struct Hidden {
    __attribute__((always_inline)) static void *grab(size_t size) { return keep(malloc(size)); }
};
} // namespace

namespace shop {
template <typename T> struct Shelf {
    __attribute__((always_inline)) void *stock(size_t count) {
        return Hidden::grab(count * sizeof(T));
    }
};

SITE std::string label(int number) {
    if (number > 1000) throw std::range_error(std::to_string(number));
    keep(Shelf<long>().stock(number));
    return std::to_string(number);
}
} // namespace shop

int main(int argc, char **) {
    std::map<std::string, std::vector<int>> index;
    auto add = [&](int number) { index[shop::label(number)].push_back(number); };
    for (int i = 0; i < argc; i++) add(static_table[i]);
    return index.empty();
}
