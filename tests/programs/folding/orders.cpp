// Nearly every block is allocated in nlohmann's headers or in the standard library's.
#include <algorithm>
#include <string>
#include <thread>
#include <unordered_set>
#include <vector>

#include JSON_HEADER

using nlohmann::json;

struct Order {
    std::string country;
    bool operator==(const Order &other) const { return country == other.country; }
};

template <> struct std::hash<Order> {
    size_t operator()(const Order &order) const {
        return std::hash<std::string>()(order.country + order.country); // hashed
    }
};

namespace core {
json load(const std::string &text) {
    return json::parse(text); // parsed
}
} // namespace core

void from_json(const json &document, Order &order) {
    order.country = document.at("country").get<std::string>(); // converted
}

static const char text[] = R"({"country": "United Kingdom of Great Britain", "tags": [1, 2, 3]})";
static std::vector<json> kept;

// With four callers and many sizes, core::load looks like an allocator's wrapper.
template <int N> void keep() {
    for (int i = 0; i < 1000; i++) kept.push_back(core::load(text));
}

void *volatile sink;

int main() {
    keep<0>(), keep<1>(), keep<2>(), keep<3>();
    std::unordered_set<Order> orders;
    std::thread([&] {
        for (const json &document : kept) orders.insert(document.get<Order>()); // threaded
    }).join();
    for (int i = 0; i < 100; i++) sink = new json(json::parse(text)); // lost
    sink = nullptr;
}
