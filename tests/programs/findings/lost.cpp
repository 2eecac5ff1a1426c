// lost WAY [fixed]: loses blocks in one way. With `fixed`, it does as cairn's advice says.
#include <cstring>
#include <memory>
#include <vector>

#define FRAME __attribute__((noinline))

static bool fixed;
static void *volatile seen;

struct Order {
    std::vector<long> lines = std::vector<long>(500);
};

struct Table {
    char *cells;
};

struct Peer {
    std::shared_ptr<Peer> strong;
    std::weak_ptr<Peer> weak;
    char data[400];
};

struct Base {};
struct Derived : Base {
    std::vector<long> rows;
};

FRAME static void object() {
    Order *order = new Order;
    seen = order;
    if (fixed) delete order;
}

FRAME static void array() {
    long *numbers = new long[300];
    seen = numbers;
    if (fixed) delete[] numbers;
}

FRAME static void owner() {
    Table *table = new Table;
    table->cells = new char[4000];
    seen = table;
    if (!fixed) return;
    delete[] table->cells;
    delete table;
}

FRAME static void released() {
    auto order = std::make_unique<Order>();
    seen = fixed ? order.get() : order.release();
}

FRAME static void cycle() {
    auto peer = std::make_shared<Peer>();
    seen = peer.get();
    if (fixed)
        peer->weak = peer;
    else
        peer->strong = peer;
}

FRAME static void sliced() {
    Derived *derived = new Derived;
    derived->rows.resize(700);
    seen = derived->rows.data();
    if (fixed)
        delete derived;
    else
        operator delete(derived);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)();
    } ways[] = {{"object", object},     {"array", array}, {"owner", owner},
                {"released", released}, {"cycle", cycle}, {"sliced", sliced}};
    fixed = argc > 2;
    for (const auto &way : ways)
        for (int i = 0; i < 200 && std::strcmp(argv[1], way.name) == 0; i++) way.run();
    seen = nullptr;
}
