// Places whose short names would read the same, and one line that the compiler copies.
#include <cstdlib>
#include <vector>

#define FRAME __attribute__((noinline))

void *volatile kept;

struct Order {
    long id, price;
};

template <class T> struct Pool {
    std::vector<T> items;
    FRAME void add(T item) { items.push_back(item); }
};

FRAME void store(int size) { kept = std::malloc(size); }
FRAME void store(double size) { kept = std::malloc(2 * static_cast<size_t>(size)); }

inline __attribute__((always_inline)) void copied() { kept = std::malloc(7000); }
void (*volatile not_inlined)() = copied;

namespace billing_and_accounting::quarterly_statements {
struct ConsolidatedStatementBuilder {
    FRAME static void append_line_items() { kept = std::malloc(90000); }
};
} // namespace billing_and_accounting::quarterly_statements

FRAME void only_calls() {
    billing_and_accounting::quarterly_statements::ConsolidatedStatementBuilder::append_line_items();
    kept = nullptr;
}

int main(int count, char **) {
    Pool<int> numbers;
    Pool<Order> orders;
    for (int i = 0; i < 1000; i++) {
        numbers.add(i);
        orders.add({i, i});
    }
    store(count * 100);
    store(count * 300.0);
    copied();
    not_inlined();
    only_calls();
    return 0;
}
