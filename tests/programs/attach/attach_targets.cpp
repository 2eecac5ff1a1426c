// Processes that are hard to attach to. Each prints "ready", and checks its own health.
#include <dlfcn.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <thread>
#include <vector>

static volatile sig_atomic_t told_to_end;

static void ready() {
    puts("ready");
    fflush(stdout);
}

static void require(bool condition) {
    if (!condition) abort();
}

// Blocks change hands, and keep their contents.
static void exchange_blocks(unsigned seed) {
    static std::atomic<char *> slots[256];
    for (int i = 0; i < 2000; i++) {
        size_t size = 2 + rand_r(&seed) % 3000;
        char *block = static_cast<char *>(realloc(calloc(1, 10), size));
        block[0] = block[1] = static_cast<char>(size);
        char *other = slots[rand_r(&seed) % 256].exchange(block);
        require(!other || other[0] == other[1]);
        free(other);
        delete new std::string(size, 'x');
    }
}

static void fork_and_allocate() {
    int status = -1;
    pid_t child = fork();
    if (child == 0) {
        delete[] new volatile char[100];
        _exit(0);
    }
    require(waitpid(child, &status, 0) == child && status == 0);
}

static void storm(const char *plugin) {
    std::vector<std::thread> threads;
    auto repeat = [&](auto work) {
        threads.emplace_back([=] {
            for (unsigned round = 0; !told_to_end; round++) work(round);
        });
    };
    repeat(exchange_blocks);
    repeat([](unsigned round) { std::thread(exchange_blocks, round).join(); });
    repeat([=](unsigned) {
        void *library = dlopen(plugin, RTLD_NOW);
        free(reinterpret_cast<void *(*)()>(dlsym(library, "plugin_make"))());
        dlclose(library);
        usleep(2000);
        fork_and_allocate();
    });
    ready();
    while (!told_to_end) exchange_blocks(1);
    for (auto &thread : threads) thread.join();
}

// Vector registers stay live across every instant at which the thread can be stopped.
static void compute() {
    typedef double lanes __attribute__((vector_size(32)));
    lanes sums = {0, 0, 0, 0};
    ready();
    for (double count = 1; !told_to_end; count++) {
        sums += lanes{1, 2, 3, 4};
        require(sums[0] == count && sums[1] == 2 * count && sums[3] == 4 * count);
    }
}

static void sleep_undisturbed() {
    using clock = std::chrono::steady_clock;
    ready();
    for (int round = 0; !told_to_end; round++) {
        auto start = clock::now();
        int result = round % 2 ? usleep(150000) : poll(nullptr, 0, 150);
        require(told_to_end ||
                (result == 0 && clock::now() - start >= std::chrono::milliseconds(150)));
    }
}

static void suspend() {
    sigset_t blocked, during, after;
    sigemptyset(&during);
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGTERM);
    sigprocmask(SIG_SETMASK, &blocked, nullptr);
    ready();
    sigsuspend(&during);
    sigprocmask(SIG_SETMASK, nullptr, &after);
    require(told_to_end && sigismember(&after, SIGTERM) && !sigismember(&after, SIGINT));
}

static void load_slowly(const char *plugin) {
    std::thread loader([=] { require(dlopen(plugin, RTLD_NOW)); });
    ready();
    while (!told_to_end) usleep(1000);
    loader.join();
}

static void leave_main_thread() {
    std::thread([] {
        ready();
        while (!told_to_end) exchange_blocks(2), usleep(1000);
        exit(0);
    }).detach();
    pthread_exit(nullptr);
}

int main(int, char **arguments) {
    signal(SIGTERM, [](int) { told_to_end = 1; });
    std::string mode = arguments[1];
    if (mode == "storm") storm(arguments[2]);
    if (mode == "compute") compute();
    if (mode == "sleep") sleep_undisturbed();
    if (mode == "suspend") suspend();
    if (mode == "load") load_slowly(arguments[2]);
    if (mode == "orphan") leave_main_thread();
}
