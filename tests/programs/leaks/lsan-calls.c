/* lsan-calls CASE: uses LeakSanitizer's interface, by weak references unless STRONG is defined. */
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "../common/site.h"

#ifdef STRONG
#define IMPORTED
#else
#define IMPORTED __attribute__((weak))
#endif
IMPORTED void __lsan_ignore_object(const void *pointer);
IMPORTED void __lsan_disable(void);
IMPORTED void __lsan_enable(void);
IMPORTED void __lsan_register_root_region(const void *start, size_t size);
IMPORTED void __lsan_unregister_root_region(const void *start, size_t size);
IMPORTED void __lsan_do_leak_check(void);
IMPORTED int __lsan_do_recoverable_leak_check(void);

enum { THREADS = 8 };

static void *volatile global;
static volatile uintptr_t disguised;
static volatile int is_off;

int __lsan_is_turned_off(void) { return is_off; }

SITE static void *make(size_t size) { return memset(keep(malloc(size)), 0, size); }
SITE static void lose(size_t size) { keep(make(size)); }

/* AddressSanitizer's guards around the array would stay as they were. */
SITE __attribute__((no_sanitize("address"))) static void wipe_stack(void) {
    char junk[32 << 10];
    keep(memset(junk, 0, sizeof junk));
}

SITE static void ignored(void) {
    void **owner = make(100);
    *owner = make(200);
    __lsan_ignore_object(owner);
    __lsan_ignore_object(owner);
    lose(11);
}

SITE static void ignored_by_interior_pointers(void) {
    static const size_t sizes[] = {1, 8, 8, 24, 40, 1021, 1022, 5000, 40 << 20};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        __lsan_ignore_object((char *)make(sizes[i]) + sizes[i] - 1);
        __lsan_ignore_object((char *)make(sizes[i]) + sizes[i] / 2);
    }
    lose(12);
}

SITE static void ignored_nothing(void) {
    int local = 0;
    __lsan_ignore_object((char *)make(13) + 13);
    __lsan_ignore_object(NULL);
    __lsan_ignore_object(&local);
    __lsan_ignore_object((void *)&global);
    __lsan_ignore_object((void *)UINTPTR_MAX);
}

SITE static void ignored_until_freed(void) {
    for (int i = 0; i < 100; i++) {
        void *block = make(i % 2 ? 14 : 2000);
        __lsan_ignore_object(block);
        free(block);
    }
    lose(14);
    lose(2000);
}

SITE static void ignored_until_resized(void) {
    void *block = make(15);
    __lsan_ignore_object(block);
    keep(realloc(block, 16));
}

SITE static void ignored_after_a_failed_resize(void) {
    static volatile size_t too_much = SIZE_MAX / 2;
    void *block = make(17);
    __lsan_ignore_object(block);
    CHECK(!keep(realloc(block, too_much)));
}

SITE static void disabled(void) {
    void *older = make(300);
    void *resized = make(5);
    /* Often enough for each call to take its fastest path. */
    for (int i = 0; i < 200; i++) {
        if (i == 100) __lsan_disable();
        void *blocks[] = {keep(malloc(40)), keep(calloc(1, 40)), keep(memalign(64, 40))};
        for (int j = 0; i < 100 && j < 3; j++) free(blocks[j]);
    }
    __lsan_disable();
    __lsan_enable();
    *(void **)make(400) = older;
    keep(realloc(resized, 500));
    __lsan_enable();
    lose(18);
}

static void *lose_19(void *unused) {
    lose(19);
    return unused;
}

SITE static void disabled_in_one_thread(void) {
    pthread_t thread;
    __lsan_disable();
    CHECK(pthread_create(&thread, NULL, lose_19, NULL) == 0 && pthread_join(thread, NULL) == 0);
    lose(600);
    __lsan_enable();
}

SITE static void stray_ends(void) {
    __lsan_enable();
    __lsan_unregister_root_region((void *)&global, 8);
    __lsan_register_root_region(NULL, 0);
    lose(20);
}

/* The block around the region is lost, and so is what hangs from the rest of it. */
SITE static void region_in_a_block(void) {
    void **block = make(32);
    block[1] = make(700);
    block[2] = make(21);
    __lsan_register_root_region(block + 1, sizeof *block);
}

SITE static void region_removed(void) {
    void **blocks[] = {make(16), make(16)};
    blocks[0][0] = make(800);
    blocks[1][0] = make(22);
    for (int i = 0; i < 3; i++) __lsan_register_root_region(blocks[i / 2], 8);
    for (int i = 0; i < 2; i++) __lsan_unregister_root_region(blocks[i], 8);
}

SITE static void region_with_holes(void) {
    size_t page = (size_t)getpagesize();
    char *start = mmap(NULL, 4 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *(void **)start = make(23);
    *(void **)(start + 3 * page) = make(900);
    CHECK(mprotect(start, page, PROT_NONE) == 0 && munmap(start + page, page) == 0);
    __lsan_register_root_region(start + 1, 4 * page - 1);
}

SITE static void turned_off(void) {
    lose(24);
    wipe_stack();
    is_off = 1;
    CHECK(__lsan_do_recoverable_leak_check() == 0);
}

SITE static void checked_early(void) {
    global = make(1000);
    __lsan_do_leak_check();
    global = NULL;
    __lsan_do_leak_check();
}

SITE static void checked_with_a_leak(void) {
    lose(25);
    wipe_stack();
    __lsan_do_leak_check();
    lose(1100);
    wipe_stack();
    CHECK(__lsan_do_recoverable_leak_check() == 1);
}

static void forget(void) { global = NULL; }

SITE static void checked_by_an_exit_handler(void) {
    global = make(1600);
    CHECK(atexit(forget) == 0 && atexit(__lsan_do_leak_check) == 0);
    lose(31);
}

SITE static void disguise(void) { disguised = ~(uintptr_t)make(1200); }
SITE static void recover(void) { global = (void *)~disguised; }

SITE static void checked_and_recovered(void) {
    CHECK(__lsan_do_recoverable_leak_check() == 0);
    disguise();
    wipe_stack();
    CHECK(__lsan_do_recoverable_leak_check() == 1);
    CHECK(__lsan_do_recoverable_leak_check() == 1);
    recover();
    CHECK(__lsan_do_recoverable_leak_check() == 0);
    lose(26);
}

SITE static void in_child(void) {
    void **region = make(8);
    __lsan_ignore_object(region);
    __lsan_disable();
    pid_t child = fork();
    lose(1300);
    __lsan_enable();
    *region = make(1400);
    __lsan_ignore_object(make(1500));
    int status = 0;
    if (child) CHECK(waitpid(child, &status, 0) == child);
    if (!child) lose(27);
}

static void *use_everything(void *unused) {
    for (int i = 0; i < 300; i++) {
        void **block = make(2000);
        __lsan_register_root_region(block, 8);
        __lsan_ignore_object(block + 100);
        __lsan_disable();
        lose(30);
        __lsan_enable();
        if (i % 100 == 0) __lsan_do_recoverable_leak_check();
        __lsan_unregister_root_region(block, 8);
        if (i % 2) free(block);
    }
    lose(28);
    return unused;
}

SITE static void in_many_threads(void) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, use_everything, NULL) == 0);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}

SITE static void probe(void) {
    void (*ignore)(const void *) =
        (void (*)(const void *))dlsym(RTLD_DEFAULT, "__lsan_ignore_object");
    printf("%d %d %d\n", keep((void *)__lsan_disable) != NULL, ignore != NULL,
           dlsym(RTLD_DEFAULT, "__lsan_init") != NULL);
    fflush(stdout);
    void *block = make(29);
    if (ignore) ignore(block);
    is_off = !ignore;
}

// clang-format off
#define CASE(name) {#name, name}
static const struct { const char *name; void (*run)(void); } cases[] = {
    CASE(ignored), CASE(ignored_by_interior_pointers), CASE(ignored_nothing),
    CASE(ignored_until_freed), CASE(ignored_until_resized), CASE(ignored_after_a_failed_resize),
    CASE(disabled), CASE(disabled_in_one_thread), CASE(stray_ends), CASE(region_in_a_block),
    CASE(region_removed), CASE(region_with_holes), CASE(turned_off), CASE(checked_early),
    CASE(checked_with_a_leak), CASE(checked_and_recovered), CASE(in_child), CASE(in_many_threads),
    CASE(checked_by_an_exit_handler), CASE(probe),
};
// clang-format on

int main(int count, char **arguments) {
    for (size_t i = 0; count > 1 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(cases[i].name, arguments[1]) != 0) continue;
        cases[i].run();
        wipe_stack();
        return 0;
    }
    return EINVAL;
}
