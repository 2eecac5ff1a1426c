// For the page's tests: a program whose memory is allocated through the standard library and a
// wrapper, with long names, overloads and instances of a template. Build it without optimisation.
#include <cstdlib>
#include <functional>
#include <string>
#include <vector>

struct Order {
    long id, price;
};

static void *volatile passing;

// It allocates for its caller, and calls back a function that allocates for itself.
void *xmalloc(size_t size, void (*notify)()) {
    if (notify) notify();
    return malloc(size);
}

void on_allocation() { passing = malloc(10000); }

void lose_record() { passing = xmalloc(16400, on_allocation); /* loses */ }

namespace warehouse_management::order_processing {
struct IncomingOrderBookWithPriorities {
    std::vector<Order> orders;
    std::string log;

    void add(long id) { orders.push_back(Order{id, 0}); /* grows */ }
    void add(const char *note) { log.append(note); }
    void replay_morning() { add_many(20000); }
    void replay_evening() { add_many(100); }
    void add_many(long count) {
        for (long id = 0; id < count; id++) add(id);
    }
};
} // namespace warehouse_management::order_processing

template <typename T> void keep() { passing = new std::vector<T>(1000); }

using Book = warehouse_management::order_processing::IncomingOrderBookWithPriorities;
Book *morning, *evening;

void open_books() {
    morning = new Book;
    evening = new Book;
    morning->replay_morning();
    evening->replay_evening();
    morning->add("a note that is too long for the string itself");
}

int main(int argc, char **) {
    // The peak, at which nothing else is allocated. Any argument leaves it out.
    if (argc == 1) free(passing = malloc(8 << 20));
    std::function<void()> task = open_books;
    task();
    keep<short>();
    keep<Order>();
    lose_record();
    passing = nullptr;
}
