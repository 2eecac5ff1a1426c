// roots-containers CASE: the standard library's containers, kept or lost.
#include <cstring>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "../common/site.h"

static void *volatile global;

struct Everything {
    std::vector<std::string> strings;
    std::map<int, std::vector<int>> map;
    std::unordered_map<int, int> hashed;
    std::list<int> list;
    std::deque<int> deque;

    Everything() {
        strings.reserve(50);
        for (int i = 0; i < 50; i++) {
            strings.emplace_back(100, 'x');
            map[i].resize(i);
            hashed[i] = i;
            list.push_back(i);
            deque.push_back(i);
        }
    }
};

struct Left {
    virtual ~Left() = default;
    long left = 0;
};
struct Right {
    virtual ~Right() = default;
};
struct Both : Left, Right {};

struct Peer {
    std::shared_ptr<Peer> other;
};

namespace shop {
struct Basket {
    SITE void fill(const char *) const { keep(new std::vector<int>(25)); }
};
} // namespace shop

SITE static void run(const std::string &name) {
    volatile size_t none = 0;
    if (name == "kept") global = new Everything;
    if (name == "lost") keep(new Everything);
    if (name == "second_base") global = static_cast<Right *>(new Both);
    if (name == "array") global = new Left[7];
    if (name == "empty_array") global = new Left[none];
    if (name == "method") shop::Basket().fill("");
    if (name == "shared_ring") {
        auto first = std::make_shared<Peer>();
        first->other = std::make_shared<Peer>();
        first->other->other = first;
    }
}

SITE static void wipe_stack() {
    char junk[32 << 10];
    keep(memset(junk, 0, sizeof junk));
}

int main(int, char **arguments) {
    run(arguments[1]);
    wipe_stack();
}
