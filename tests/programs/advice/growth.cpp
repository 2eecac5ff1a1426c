// growth CASE: containers that grow. test_churn.py puts the advised call at each "reserve".
#include <algorithm>
#include <iterator>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

#define SITE __attribute__((noinline)) static

struct Order {
    long id;
    double price;
    char side[8];
};

SITE void orders(std::vector<Order> &row) {
    // reserve row
    for (long i = 0; i < 1000; i++) row.push_back({i, 1, "buy"}); /* orders */
}

SITE void names(std::vector<std::string> &row) {
    // reserve row
    for (int i = 0; i < 30; i++) row.emplace_back(40, 'n'); /* names */
}

SITE void inserter(std::vector<short> &row) {
    // reserve row
    std::fill_n(std::back_inserter(row), 500, 1); /* inserter */
}

SITE void bits(std::vector<bool> &row) {
    // reserve row
    for (int i = 0; i < 2000; i++) row.push_back(i & 1); /* bits */
}

SITE void text(std::string &line) {
    // reserve line
    for (int i = 0; i < 500; i++) line += "field,"; /* text */
}

SITE void pieces(std::string &line) {
    // reserve line
    for (int i = 0; i < 200; i++) {
        line += "some key";  /* pieces */
        line += ": a value"; /* pieces */
        line += ", another"; /* pieces */
    }
}

SITE void table(std::unordered_map<int, long> &index) {
    // reserve index
    for (int i = 0; i < 200; i++) index[i] = i; /* table */
}

SITE void creeping(std::vector<int> &row) {
    // reserve row
    for (int i = 0; i < 100; i++) {
        row.reserve(row.size() + 1); /* creeping */
        row.push_back(i);
    }
}

SITE void too_little(std::vector<std::vector<int>> &rows) {
    rows.resize(3);
    for (auto &row : rows) {
        row.reserve(10);
        for (int i = 0; i < 15; i++) row.push_back(i);
    }
}

SITE void stream(std::ostringstream &out) {
    for (int i = 0; i < 1000; i++) out << "a few words"; /* stream */
}

template <class Container> static void repeat(void (*fill)(Container &)) {
    std::vector<Container> kept(1000);
    for (Container &container : kept) fill(container);
}

int main(int argc, char **argv) {
    const std::string name = argc == 2 ? argv[1] : "";
    if (name == "orders") repeat(orders);
    if (name == "names") repeat(names);
    if (name == "inserter") repeat(inserter);
    if (name == "bits") repeat(bits);
    if (name == "text") repeat(text);
    if (name == "pieces") repeat(pieces);
    if (name == "table") repeat(table);
    if (name == "creeping") repeat(creeping);
    if (name == "too_little") repeat(too_little);
    if (name == "stream") repeat(stream);
}
