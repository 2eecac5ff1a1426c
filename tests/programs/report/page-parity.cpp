// For the page's comparison with the terminal: something for every view and every filter, in
// amounts that differ between ranks, processes and threads.
//   page-parity RANK
#include <cairn/cairn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <string>
#include <thread>
#include <vector>

#define NOINLINE __attribute__((noinline))

static void *volatile passing;
static char *volatile kept[8];

extern "C" NOINLINE void *xmalloc(size_t size) {
    void *block = malloc(size);
    if (!block) abort();
    return block;
}

NOINLINE void lose(int count) {
    for (int i = 0; i < count; i++) passing = xmalloc(1280);
    passing = nullptr;
}

NOINLINE void churn(int count) {
    for (int i = 0; i < count; i++) {
        void *volatile block = malloc(i % 4 ? 24 : 200);
        free(block);
    }
}

NOINLINE void collect(int count) {
    std::vector<long> numbers;
    for (int i = 0; i < count; i++) numbers.push_back(i);
    std::string text(static_cast<size_t>(count), 'x');
    passing = &text[0];
}

NOINLINE void recurse(int depth) {
    kept[depth] = static_cast<char *>(xmalloc(5000));
    if (depth) recurse(depth - 1);
    passing = nullptr;
}

NOINLINE void map_table(size_t size) {
    void *table = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (table == MAP_FAILED) abort();
    memset(table, 1, size / 2);
}

NOINLINE void use_pool(int first, int count) {
    static char pool[64][64];
    for (int i = first; i < first + count; i++) cairn_heap_allocated("pool", pool[i], 64);
    cairn_heap_freed("pool", pool[first]);
}

NOINLINE void work(int share, char *part, size_t size) {
    memset(part, 1, size);
    churn(3000 * share);
    collect(700 * share);
    use_pool(10 * share, share + 1);
}

// Slowly enough for the launcher to read the heap as it grows.
NOINLINE void keep_adding(size_t size) {
    static void **volatile last;
    for (int i = 0; i < 80; i++) {
        auto **next = static_cast<void **>(xmalloc(size));
        *next = last;
        last = next;
        usleep(10000);
    }
}

int main(int argc, char **argv) {
    int rank = argc > 1 ? atoi(argv[1]) : 0;
    if (fork() == 0) {
        lose(7 + rank);
        collect(100);
        return 0;
    }
    wait(nullptr);
    size_t part = static_cast<size_t>(rank == 2 ? 5 : 1) << 20;
    char *grid = kept[7] = static_cast<char *>(malloc(4 * part));
    std::thread first(work, 1, grid, part);
    first.join();
    std::thread second(work, 2 + rank, grid + part, 2 * part);
    second.join();
    lose(100 + rank);
    recurse(2);
    map_table(part / 2);
    use_pool(0, 3 + rank);
    keep_adding(4000 + 3000 * static_cast<size_t>(rank));
    return 0;
}
