// A lost std::list and its nodes point at each other, and the nodes reuse lower addresses. The list
// is what the program dropped: its nodes point only into it, and hang from it.
// expect: make_queue lost_count 1
// expect: make_queue indirect_count 0
// expect: fill_queue indirect_count 3
#include <cstdio>
#include <cstdlib>
#include <list>

#define FRAME __attribute__((noipa))
struct Queue {
    char name[64];
    std::list<long> jobs;
};
void *volatile scratch[3];

FRAME Queue *make_queue() { return new Queue(); }
FRAME void fill_queue(Queue *queue) {
    for (long job = 0; job < 3; job++) queue->jobs.push_back(job);
}

FRAME void run() {
    for (auto &block : scratch) block = malloc(24);
    Queue *queue = make_queue();
    for (auto &block : scratch) free(block), block = nullptr;
    fill_queue(queue);
}

FRAME static void scrub_stack(void) {
    volatile char area[16384];
    for (size_t i = 0; i < sizeof area; i++) area[i] = 0;
}

int main() {
    run();
    scrub_stack();
    puts("queue dropped");
}
