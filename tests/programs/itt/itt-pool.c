/* A pool allocator that describes itself with Intel's ITT. Usage: itt-pool SCENE */
#include <ittnotify.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>

#include "../common/site.h"

enum { POOL_BYTES = 8 << 20, THREADS = 4, ROUNDS = 5000 };

static __itt_heap_function allocating, freeing, resizing;
static __itt_domain *domain;
static __itt_string_handle *early_name;
static __itt_counter early_counter;
static char *pool; /* from malloc, so that its first block has the address of one of malloc's */
static size_t used;

static void *carve(size_t size) {
    size_t start = __atomic_fetch_add(&used, size ? size : 1, __ATOMIC_RELAXED);
    return size < POOL_BYTES && start + size <= POOL_BYTES ? pool + start : NULL;
}

SITE static void *pool_alloc(size_t size) {
    __itt_heap_allocate_begin(allocating, size, 0);
    void *block = size < POOL_BYTES ? carve(size) : NULL;
    __itt_heap_allocate_end(allocating, &block, size, 0);
    return block;
}

SITE static void pool_free(void *block) {
    __itt_heap_free_begin(freeing, block);
    __itt_heap_free_end(freeing, block);
}

/* `nests` has it use the pool's own routines, which describe themselves too. */
SITE static void *pool_resize(void *block, size_t size, int nests) {
    __itt_heap_reallocate_begin(resizing, block, size, 0);
    void *result = !size || size >= POOL_BYTES ? NULL : nests ? pool_alloc(size) : carve(size);
    if (nests && result) pool_free(block);
    __itt_heap_reallocate_end(resizing, block, &result, size, 0);
    return result;
}

SITE static void keeps_odd_sizes(void) {
    for (int i = 0; i < 1000; i++) keep(pool_alloc(3));
}

SITE static void frees_half(void) {
    void *blocks[100];
    for (int i = 0; i < 100; i++) blocks[i] = pool_alloc(10000);
    for (int i = 0; i < 100; i += 2) pool_free(blocks[i]);
}

SITE static void resizes(int nests) {
    void *block = pool_resize(pool_alloc(100), 200, nests);
    CHECK(!pool_resize(block, POOL_BYTES, nests));
    CHECK(!pool_alloc(POOL_BYTES));
    keep(pool_resize(pool_resize(NULL, 50, nests), 0, nests));
}

SITE static void *churns(void *unused) {
    for (int i = 0; i < ROUNDS; i++) pool_free(pool_alloc(24));
    return unused;
}

static void run_threads(void *(*routine)(void *)) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) CHECK(!pthread_create(&threads[i], NULL, routine, NULL));
    for (int i = 0; i < THREADS; i++) CHECK(!pthread_join(threads[i], NULL));
}

static void figures(void) {
    keeps_odd_sizes();
    frees_half();
    resizes(0);
    resizes(1);
    run_threads(churns);
}

static void forks(void) {
    void *inherited = pool_alloc(700);
    __itt_task_begin(domain, __itt_null, __itt_null, early_name);
    if (fork() == 0) {
        pool_free(inherited);
        keeps_odd_sizes();
        _exit(0);
    }
    __itt_task_end(domain);
    wait(NULL);
}

/* As a scope guard's constructor does, it returns while its task goes on. */
SITE static void begin_task(const char *name) {
    __itt_task_begin(domain, __itt_null, __itt_null, __itt_string_handle_create(name));
    keep(NULL);
}

SITE static void work(size_t size) { keep(malloc(size)); }

SITE static void pipeline(void) {
    __itt_task_begin(domain, __itt_null, __itt_null, early_name);
    work(1001);
    begin_task("parse");
    work(1002);
    keep(pool_alloc(1003));
    __itt_task_end(domain);
    __itt_task_end(domain);
    __itt_task_begin_fn(domain, __itt_null, __itt_null, (void *)frees_half);
    work(1004);
    __itt_task_end(domain);
    work(1005);
    keep(NULL);
}

static void *named_thread(void *unused) {
    __itt_thread_set_name("a name past fifteen bytes");
    __itt_counter_inc_delta(early_counter, 10);
    return unused;
}

static void tasks(void) {
    pipeline();
    run_threads(named_thread);
    __itt_id id = __itt_id_make(&id, 1);
    __itt_task_begin_overlapped(domain, id, __itt_null, __itt_string_handle_create("request"));
    for (int i = 0; i < 3; i++) {
        __itt_frame_begin_v3(domain, NULL);
        __itt_frame_end_v3(domain, NULL);
    }
    __itt_task_end_overlapped(domain, id);
    __itt_marker(domain, __itt_null, __itt_string_handle_create("ready"), __itt_scope_global);
    double load = -2.5;
    __itt_counter_set_value(__itt_counter_create_typed("load", "app", __itt_metadata_double),
                            &load);
    __itt_pause();
    work(1006);
    keep(pool_alloc(1007));
    __itt_resume();
    work(1008);
    __itt_detach();
    __itt_resume();
    work(1009);
}

static void many_events(void) {
    __itt_counter depth = __itt_counter_create("depth", "app");
    begin_task("whole");
    for (unsigned long long i = 0; i < 300000; i++) {
        unsigned long long value = i == 123457 ? 1000000 : i % 1000;
        __itt_counter_set_value(depth, &value);
        __itt_task_begin(domain, __itt_null, __itt_null, early_name);
        __itt_task_end(domain);
    }
    __itt_task_end(domain);
}

static void bad_input(void) {
    static char huge[1 << 20];
    memset(huge, 'x', sizeof huge - 1);
    void *block = carve(8);
    __itt_heap_allocate_end(allocating, &block, 8, 0);
    __itt_heap_free_end(freeing, huge);
    __itt_task_end(domain);
    __itt_frame_end_v3(domain, NULL);
    __itt_heap_reallocate_begin(resizing, block, 16, 0);
    pool_free(huge);
    pool_free(NULL);
    begin_task(huge);
    __itt_task_end(domain);
    __itt_marker(domain, __itt_null, NULL, __itt_scope_global);
    CHECK(__itt_heap_function_create(NULL, NULL));
    for (int i = 0; i < 100000; i++) __itt_task_begin(domain, __itt_null, __itt_null, early_name);
    keep(pool_alloc(64));
    for (int i = 0; i < 100000; i++) __itt_task_end(domain);
    keeps_odd_sizes();
}

int main(int count, char **arguments) {
    CHECK(count == 2);
    /* Intel's library makes these three itself, as it has not met a collector yet. */
    domain = __itt_domain_create("app");
    early_name = __itt_string_handle_create("load");
    early_counter = __itt_counter_create("jobs", "app");
    allocating = __itt_heap_function_create("pool_alloc", "pool");
    freeing = __itt_heap_function_create("pool_free", "pool");
    resizing = __itt_heap_function_create("pool_resize", "pool");
    pool = malloc(POOL_BYTES);
    if (!strcmp(arguments[1], "figures")) figures();
    if (!strcmp(arguments[1], "forks")) forks();
    if (!strcmp(arguments[1], "tasks")) tasks();
    if (!strcmp(arguments[1], "many")) many_events();
    if (!strcmp(arguments[1], "bad")) bad_input();
    return 0;
}
