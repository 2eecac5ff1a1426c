// Call paths that one line answers for, and whose nearest callers are the same. The argument scales
// all their sizes, so that the paths differ between two runs.
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#define NOINLINE __attribute__((noinline))

static std::vector<std::string> names;
static char *volatile table;
static volatile int calls;

// Both the vector and the string allocate here.
NOINLINE void add_name(size_t length) { names.emplace_back(length, 'x'); }

NOINLINE void make_table(size_t size) {
    table = static_cast<char *>(malloc(size));
    memset(table, 1, size);
    calls = 0;
}

// clang-format off
NOINLINE void first(size_t size) { make_table(size); calls = 1; }
NOINLINE void second(size_t size) { first(size); calls = 2; }
NOINLINE void third(size_t size) { second(size); calls = 3; }
NOINLINE void fourth(size_t size) { third(size); calls = 4; }
NOINLINE void from_input(size_t size) { fourth(size); calls = 5; }
NOINLINE void from_cache(size_t size) { fourth(size); calls = 6; }
// clang-format on

int main(int, char **argv) {
    size_t scale = strtoul(argv[1], nullptr, 10);
    for (size_t i = 0; i < 100 * scale; i++) add_name(100);
    from_input(scale << 20);
    from_cache(scale << 19);
}
