// Containers that grow, and code that only looks as if they did. Each function prints its name and
// the bytes that its containers outgrew, which it learns by watching their capacities.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>
#include <string>
#include <unordered_map>
#include <vector>

#define FRAME extern "C" __attribute__((noinline))

static std::minstd_rand draw;
static size_t outgrown;
static const void *volatile sink;

static void *keep(void *block) { return sink = block, block; }

struct Watch {
    size_t bytes = 0;
    void see(size_t now) {
        if (now > bytes) outgrown += bytes;
        bytes = now;
    }
    template <class T> void see(const std::vector<T> &v) { see(v.capacity() * sizeof(T)); }
    void see(const std::string &s) {
        see(s.capacity() > std::string().capacity() ? s.capacity() + 1 : 0);
    }
};

FRAME void push_numbers() {
    for (int round = 0; round < 2000; round++) {
        std::vector<long> numbers;
        Watch watch;
        for (long left = 1 + draw() % 300; left--; watch.see(numbers)) numbers.push_back(left);
    }
}

FRAME void push_on_three_lines() {
    for (int round = 0; round < 500; round++) {
        std::vector<float> points;
        Watch watch;
        for (int i = 0; i < 100; i++) {
            points.push_back(1), watch.see(points);
            points.push_back(2), watch.see(points);
            points.push_back(3), watch.see(points);
        }
    }
}

FRAME void push_past_reserve() {
    for (int round = 0; round < 500; round++) {
        std::vector<int> numbers;
        Watch watch;
        numbers.reserve(100), watch.see(numbers);
        for (int i = 0; i < 300; i++) numbers.push_back(i), watch.see(numbers);
    }
}

FRAME void push_strings() {
    const std::string name(100, 'n');
    for (int round = 0; round < 300; round++) {
        std::vector<std::string> names;
        Watch watch;
        for (int i = 0; i < 40; i++) names.push_back(name), watch.see(names);
    }
}

// It has no move constructor, so a vector copies it, and each copy allocates.
struct Copied {
    std::string text = std::string(50, 't');
    Copied() = default;
    Copied(const Copied &other) : text(other.text) {}
};

FRAME void push_copies() {
    for (int round = 0; round < 20; round++) {
        std::vector<Copied> copies;
        Watch watch;
        for (int i = 0; i < 600; i++) copies.emplace_back(), watch.see(copies);
    }
}

FRAME void append_text() {
    for (int round = 0; round < 1000; round++) {
        std::string text;
        Watch watch;
        for (int i = 0; i < 40; i++) {
            text += "a few words", watch.see(text);
            text += ',', watch.see(text);
        }
    }
}

FRAME void fill_tables() {
    for (int round = 0; round < 100; round++) {
        std::unordered_map<int, int> table;
        Watch watch;
        for (int i = 0; i < 300; i++)
            table[i] = i, watch.see(table.bucket_count() * sizeof(void *));
    }
}

FRAME void copy_by_hand() {
    for (int round = 0; round < 500; round++) {
        char *buffer = static_cast<char *>(calloc(1, 100));
        for (size_t size = 100; size < 3000; size += size / 2) {
            char *larger = static_cast<char *>(malloc(size + size / 2));
            sink = memcpy(larger, buffer, size);
            free(buffer);
            buffer = larger;
            outgrown += size;
        }
        free(buffer);
    }
}

// An optimiser makes a jump of the last call, so the free's path lacks this function.
FRAME void enlarge(char **buffer, size_t size) {
    char *old = *buffer;
    *buffer = static_cast<char *>(malloc(2 * size));
    memcpy(*buffer, old, size);
    free(old);
}

FRAME void copy_in_a_helper() {
    for (int round = 0; round < 500; round++) {
        char *buffer = static_cast<char *>(calloc(1, 32));
        for (size_t size = 32, end = draw() % 5000; size < end; size *= 2) {
            enlarge(&buffer, size);
            outgrown += size;
        }
        free(buffer);
    }
}

FRAME void realloc_by_steps() {
    for (int round = 0; round < 50; round++) {
        void *buffer = keep(malloc(16));
        for (size_t size = 16; size < 5000; size += 16) {
            buffer = keep(realloc(buffer, size + 16));
            outgrown += size;
        }
    }
}

FRAME void double_one_vector() {
    std::vector<char> bytes(1);
    Watch watch;
    for (watch.see(bytes); bytes.capacity() < 200 << 20; watch.see(bytes))
        bytes.reserve(2 * bytes.capacity());
}

FRAME void replace_at_random() {
    std::string text;
    for (int i = 0; i < 20000; i++) sink = (text = std::string(20 + draw() % 500, 'r')).data();
}

FRAME void replace_in_a_cycle() {
    std::string text;
    for (int i = 0; i < 20000; i++) sink = (text = std::string(20 + i % 100, 'c')).data();
}

FRAME void replace_in_slots() {
    static void *slots[50];
    for (int i = 0; i < 20000; i++) {
        void *&slot = slots[draw() % 50];
        void *fresh = keep(malloc(1 + draw() % 900));
        free(slot);
        slot = fresh;
    }
}

FRAME void convert_to_larger() {
    for (int i = 0; i < 5000; i++) {
        size_t size = 10 + draw() % 400;
        void *input = keep(malloc(size));
        void *output = keep(malloc(2 * size));
        free(input);
        free(output);
    }
}

FRAME void free_in_batches() {
    for (int round = 0; round < 2000; round++) {
        void *blocks[10];
        for (volatile int i = 0; i < 10; i = i + 1) blocks[i] = keep(malloc(16 << i));
        for (volatile int i = 0; i < 10; i = i + 1) free(blocks[i]);
    }
}

FRAME void drop_the_smaller() {
    for (int round = 0; round < 500; round++) {
        std::vector<long> kept;
        std::vector<long> dropped;
        Watch watches[2];
        for (int i = 0; i < 100; i++) dropped.push_back(i), watches[0].see(dropped);
        for (int i = 0; i < 200; i++) kept.push_back(i), watches[1].see(kept);
    }
}

#define RUN(function) (outgrown = 0, function(), printf(#function " %zu\n", outgrown))

int main() {
    RUN(push_numbers);
    RUN(push_on_three_lines);
    RUN(push_past_reserve);
    RUN(push_strings);
    RUN(push_copies);
    RUN(append_text);
    RUN(fill_tables);
    RUN(copy_by_hand);
    RUN(copy_in_a_helper);
    RUN(realloc_by_steps);
    RUN(replace_at_random);
    RUN(replace_in_a_cycle);
    RUN(replace_in_slots);
    RUN(convert_to_larger);
    RUN(free_in_batches);
    RUN(drop_the_smaller);
    RUN(double_one_vector);
}
