// owners SHAPE: loses a structure whose parts point back at it. The owner comes from make_owner,
// and its parts reuse lower addresses.
#include <cstring>
#include <list>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "../common/site.h"

static void *scratch[200];

template <typename Owner> SITE static Owner *make_owner() {
    for (size_t i = 0; i < 200; i++) scratch[i] = malloc(8 + i % 20 * 8);
    auto *owner = static_cast<Owner *>(keep(new Owner()));
    for (void *&block : scratch) free(block), block = nullptr;
    return owner;
}

template <typename Map> static void map() {
    Map *owner = make_owner<Map>();
    for (int i = 0; i < 20; i++) (*owner)[i].push_back(i);
}

static void bare_list() { make_owner<std::list<long>>()->assign(3, 7); }

// The nodes are older than their owner.
static void moved_list() {
    struct Queue {
        char name[40];
        std::list<long> jobs;
    };
    std::list<long> jobs(5);
    make_owner<Queue>()->jobs = std::move(jobs);
}

static void intrusive_list() {
    struct Link {
        Link *next, *previous;
    };
    struct Item {
        long payload[5];
        Link link;
    };
    Link *head = make_owner<Link>();
    *head = {head, head};
    for (int i = 0; i < 4; i++) {
        Link *link = &(new Item())->link;
        *link = {head->next, head};
        head->next = head->next->previous = link;
    }
}

// As a QObject: every pointer is to a block's start.
static void object_tree() {
    struct Object {
        struct Private {
            Object *self, *parent;
            std::vector<Object *> children;
        } * d;
    };
    Object *root = make_owner<Object>();
    root->d = new Object::Private{root, nullptr, {}};
    for (int i = 0; i < 3; i++) {
        auto *child = new Object();
        child->d = new Object::Private{child, root, {}};
        root->d->children.push_back(child);
    }
}

static void array() {
    struct Row {
        void *table;
        std::string text;
    };
    Row **table = make_owner<Row *>();
    *table = new Row[3];
    for (int i = 0; i < 3; i++) (*table)[i].table = table;
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)();
    } shapes[] = {{"map", map<std::map<int, std::list<int>>>},
                  {"unordered_map", map<std::unordered_map<int, std::list<int>>>},
                  {"bare_list", bare_list},
                  {"moved_list", moved_list},
                  {"intrusive_list", intrusive_list},
                  {"object_tree", object_tree},
                  {"array", array}};
    for (const auto &shape : shapes)
        if (argc > 1 && std::strcmp(argv[1], shape.name) == 0) return shape.run(), 0;
    return 2;
}
