/* thread-memory SCENE [wait|trim]: puts threads' stacks and arenas where their mappings do not
 * show what they are. Blocks that are meant to be lost come from lose(), and others from hold().
 * With -DLIBRARY, it is the library that one scene loads. */
#ifdef LIBRARY
static __thread void *volatile slot;
void store(void *block) { slot = block; }
#else
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "../common/site.h"

enum { PAGE = 4096, MIB = 1 << 20, THREADS = 6, BLOCKS = 150000, BLOCK_SIZE = 1000 };
enum { GUARD_INSTALL = 102 };

static void *volatile global;
static void *volatile blocks[BLOCKS];
static pthread_barrier_t together;
static sem_t ready;

SITE static void *lose(size_t size) { return memset(keep(malloc(size)), 0, size); }
SITE static void *hold(size_t size) { return memset(keep(malloc(size)), 0, size); }

SITE static void wipe_stack(void) {
    char junk[16 << 10];
    keep(memset(junk, 0, sizeof junk));
}

static void *rest(void *unused) {
    wipe_stack();
    sem_post(&ready);
    for (;;) pause();
    return unused;
}

/* With the flags of a stack, so that the kernel may merge the two. */
static void *map(size_t size) {
    void *start =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    CHECK(start != MAP_FAILED);
    return start;
}

/* Without a guard, stacks merge under any glibc as all of them do from 2.42. */
static pthread_t start_on(void *stack, size_t size, void *(*routine)(void *), void *argument) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setguardsize(&attributes, 0);
    CHECK((stack ? pthread_attr_setstack(&attributes, stack, size)
                 : pthread_attr_setstacksize(&attributes, size)) == 0);
    CHECK(pthread_create(&thread, &attributes, routine, argument) == 0);
    return thread;
}

static pthread_t start(void *(*routine)(void *), void *argument) {
    return start_on(NULL, 4 * MIB, routine, argument);
}

static void await_other_threads(void) {
    for (struct stat tasks; stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink > 3;)
        usleep(1000);
}

SITE static void leave_on_stack(size_t size) {
    void *volatile words[256];
    words[0] = lose(size);
    keep(words[0]);
}

static void *lose_and_end(void *size) {
    pthread_barrier_wait(&together);
    leave_on_stack((size_t)size);
    return NULL;
}

static void *hold_and_rest(void *size) {
    void *volatile block = hold((size_t)size);
    return rest((void *)&block);
}

static void dead_among_live(void) {
    pthread_t dead[THREADS];
    pthread_barrier_init(&together, NULL, THREADS);
    for (int i = 0; i < THREADS; i++) {
        dead[i] = start_on(NULL, (size_t)(i + 1) * 128 << 10, lose_and_end, (void *)1000);
        void *volatile *between = map(2 * PAGE);
        between[0] = hold(100);
        start_on(NULL, 8 * MIB, hold_and_rest, (void *)200);
        sem_wait(&ready);
    }
    for (int i = 0; i < THREADS; i += 2) pthread_join(dead[i], NULL);
    for (struct stat tasks; stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink > 3 + THREADS;)
        usleep(1000);
}

static void dead_in_child(void) {
    start(rest, NULL);
    sem_wait(&ready);
    if (fork() != 0) {
        wait(NULL);
        return;
    }
    pthread_barrier_init(&together, NULL, 2);
    pthread_t threads[] = {start(lose_and_end, (void *)1000), start(lose_and_end, (void *)1000)};
    for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
}

static void *lose_in_library(void *store) {
    ((void (*)(void *))store)(lose(1000));
    return NULL;
}

static void in_library_tls(void) {
    void *store = dlsym(dlopen(getenv("LIBRARY"), RTLD_NOW), "store");
    CHECK(store);
    pthread_join(start(lose_in_library, store), NULL);
}

static void *give_held(void *unused) { return unused ? NULL : hold(100); }
static void *give_lost(void *size) { return keep(lose((size_t)size)); }

/* As a library does that is loaded with RTLD_DEEPBIND. */
static void results_unannounced(void) {
    __typeof__(&pthread_create) create =
        dlsym(dlopen("libpthread.so.0", RTLD_NOW), "pthread_create");
    pthread_t awaited, dropped;
    CHECK(create && create(&awaited, NULL, give_held, NULL) == 0);
    CHECK(create(&dropped, NULL, give_lost, (void *)1000) == 0);
    await_other_threads();
    pthread_join(dropped, NULL);
}

static void detached_after_end(void) {
    pthread_t thread = start(give_lost, (void *)1000);
    await_other_threads();
    pthread_detach(thread);
}

static void result_under_next_thread(void) {
    pthread_join(start(give_lost, (void *)1000), NULL);
    start(rest, NULL);
    sem_wait(&ready);
}

static void given_stack_reused(void) {
    void *volatile *memory = map(MIB);
    pthread_join(start_on((void *)memory, MIB, give_held, "nothing"), NULL);
    memory[100] = hold(100);
}

SITE static void leave_middle_on_stack(size_t size) {
    void *volatile words[2048];
    words[0] = (char *)lose(size) + size / 2;
    keep(words[0]);
}

static void *lose_large_and_end(void *size) {
    leave_middle_on_stack((size_t)size);
    return NULL;
}

/* No block starts anywhere near what the stale word points to. */
static void given_stack_points_far_inside(void) {
    pthread_join(start_on(map(MIB), MIB, lose_large_and_end, (void *)(80L * MIB)), NULL);
}

static void *lose_in_freed_memory(void *unused) {
    for (int i = 0; i < 20000; i++) blocks[i] = hold(BLOCK_SIZE);
    global = hold(BLOCK_SIZE);
    for (int i = 0; i < 20000; i += 1000) ((void **)blocks[i])[50] = lose(50);
    for (int i = 0; i < 20000; i++) free(blocks[i]), blocks[i] = NULL;
    return unused;
}

static void in_freed_heaps(void) { pthread_join(start(lose_in_freed_memory, NULL), NULL); }

static void block_brk(void) {
    char *end = (char *)sbrk(0) + (-(uintptr_t)sbrk(0) & (PAGE - 1));
    CHECK(mmap(end, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == end);
}

/* The main arena has to go on in mappings, next to one of the program's. */
static void in_freed_heap_without_brk(void) {
    block_brk();
    void *volatile *own =
        mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    own[1] = (void *)(MIB / 2 + 1); /* as in a chunk's header */
    own[2] = hold(100);
    for (int i = 0; i < 800; i++) blocks[i] = hold(BLOCK_SIZE);
    for (int i = 0; i < 800; i += 40) ((void **)blocks[i])[50] = lose(50);
    global = hold(BLOCK_SIZE);
    for (int i = 0; i < 800; i++) free(blocks[i]), blocks[i] = NULL;
}

/* Several such mappings, with no live block in the later ones. */
static void in_empty_heaps_without_brk(void) {
    enum { COUNT = 8000, LOST = 20 };
    pthread_join(start(give_held, NULL), (void **)&global);
    for (int i = 0; i < LOST; i++) blocks[COUNT + i] = lose(50);
    block_brk();
    for (int i = 0; i < COUNT; i++) blocks[i] = hold(BLOCK_SIZE);
    for (int i = 0; i < LOST; i++) {
        ((void **)blocks[i * (COUNT / LOST)])[50] = blocks[COUNT + i];
        blocks[COUNT + i] = NULL;
    }
    for (int i = 0; i < COUNT; i++) free(blocks[i]), blocks[i] = NULL;
}

/* The program overruns a block there, so the chunks after it cannot be followed. */
static void overrun_heap_without_brk(void) {
    block_brk();
    for (int i = 0; i < 3000; i++) blocks[i] = hold(BLOCK_SIZE);
    memset(blocks[1500], 0xff, BLOCK_SIZE + 8);
}

static void guard_inside_block(void) {
    char *block = global = aligned_alloc(PAGE, 3 * PAGE);
    *(void **)(block + 2 * PAGE) = hold(100);
    madvise(block + PAGE, PAGE, GUARD_INSTALL); /* from Linux 6.13 */
}

/* A later glibc, whose descriptor lacks the word that points to its first keys. */
static void other_descriptor(void) {
    pthread_t thread = start(give_lost, (void *)1000);
    pthread_join(thread, NULL);
    for (uintptr_t *word = (uintptr_t *)thread;; word++)
        if (*word == (uintptr_t)word - 512) {
            *word = 0;
            break;
        }
    global = memset(map(20 * MIB), 1, 20 * MIB);
}

/* And one whose heaps have another header. */
static void other_heap(void) {
    void *block;
    pthread_join(start(give_held, NULL), &block);
    global = block;
    memset((void *)((uintptr_t)block & -(uintptr_t)(64 * MIB)), 0, 32);
    blocks[0] = memset(map(20 * MIB), 1, 20 * MIB);
}

static void *use_stack(void *unused) {
    volatile char table[3 * MIB];
    for (size_t i = 0; i < sizeof table; i += 1024) table[i] = 1;
    return rest(unused);
}

static void stacks_among_mappings(void) {
    for (int i = 0; i < THREADS; i++) {
        start(use_stack, NULL);
        sem_wait(&ready);
        memset(map(2 * MIB), 1, 2 * MIB);
    }
}

static void given_stacks(void) {
    for (int i = 0; i < THREADS; i++) {
        start_on(i % 2 ? map(4 * MIB) : (blocks[i] = malloc(4 * MIB)), 4 * MIB, use_stack, NULL);
        sem_wait(&ready);
    }
}

static void load(void) {
    for (int i = 0; i < BLOCKS; i++) blocks[i] = memset(malloc(BLOCK_SIZE), 1, BLOCK_SIZE);
}

SITE static void *newest(void) { return keep(malloc(BLOCK_SIZE)); }

static void *keep_newest(void *unused) {
    load();
    global = newest();
    for (int i = 0; i < BLOCKS; i++) free(blocks[i]);
    return unused;
}

/* The first few stay in the thread's cache, at the top of the heap. */
static void *free_backwards(void *unused) {
    load();
    for (int i = BLOCKS; i--;) free(blocks[i]);
    return rest(unused);
}

static void pinned_heaps(void) { pthread_join(start(keep_newest, NULL), NULL); }

static void cached_heaps(void) {
    start(free_backwards, NULL);
    sem_wait(&ready);
}

/* Just below a heap, where the kernel merges the two unless their flags differ. */
static void heaps_among_mappings(void) {
    pinned_heaps();
    uintptr_t lowest = UINTPTR_MAX;
    for (int i = 0; i < BLOCKS; i++)
        if ((uintptr_t)blocks[i] < lowest) lowest = (uintptr_t)blocks[i];
    char *below = (char *)(lowest & -(uintptr_t)(8 * MIB)) - 10 * MIB;
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | (getenv("UNRESERVED") ? MAP_NORESERVE : 0);
    memset(mmap(below, 10 * MIB, PROT_READ | PROT_WRITE, flags, -1, 0), 1, 10 * MIB);
}

static void mapping_like_heap(void) {
    char *wide =
        mmap(NULL, 128 * MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    char *aligned = wide + (-(uintptr_t)wide & (64 * MIB - 1));
    CHECK(mprotect(aligned, 30 * MIB, PROT_READ | PROT_WRITE) == 0);
    memset(aligned, 1, 30 * MIB);
    global = hold(100);
}

static void *touch_and_end(void *unused) {
    free(memset(keep(malloc(20000)), 1, 20000));
    return unused;
}

static void *breed(void *unused) {
    for (;;) {
        pthread_t threads[8];
        for (int i = 0; i < 8; i++) threads[i] = start_on(NULL, 16 * MIB, touch_and_end, NULL);
        for (int i = 0; i < 8; i++) pthread_join(threads[i], NULL);
    }
    return unused;
}

/* Stacks are mapped and unmapped while the growth prompts one look after another. */
static void growth_amid_breeding(void) {
    for (int i = 0; i < 3; i++) start(breed, NULL);
    for (size_t size = MIB; size < 10 * MIB; size += MIB / 2)
        munmap(memset(map(size), 1, size), size);
}

static long resident_bytes(void) {
    long pages = 0;
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(file && fscanf(file, "%*d %ld", &pages) == 1);
    fclose(file);
    return pages * sysconf(_SC_PAGESIZE);
}

// clang-format off
#define SCENE(name) {#name, name}
static const struct { const char *name; void (*run)(void); } scenes[] = {
    SCENE(dead_among_live), SCENE(dead_in_child), SCENE(in_library_tls), SCENE(results_unannounced),
    SCENE(detached_after_end), SCENE(given_stack_reused), SCENE(in_freed_heaps),
    SCENE(result_under_next_thread), SCENE(in_freed_heap_without_brk),
    SCENE(given_stack_points_far_inside),
    SCENE(in_empty_heaps_without_brk), SCENE(overrun_heap_without_brk),
    SCENE(guard_inside_block), SCENE(other_descriptor), SCENE(other_heap),
    SCENE(stacks_among_mappings), SCENE(given_stacks), SCENE(pinned_heaps), SCENE(cached_heaps),
    SCENE(heaps_among_mappings), SCENE(mapping_like_heap), SCENE(growth_amid_breeding),
};
// clang-format on

int main(int count, char **arguments) {
    sem_init(&ready, 0, 0);
    for (size_t i = 0; count > 1 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(scenes[i].name, arguments[1]) != 0) continue;
        scenes[i].run();
        wipe_stack();
        if (count == 2) return 0;
        long before = resident_bytes();
        bool trims = strcmp(arguments[2], "trim") == 0;
        if (trims) malloc_trim(0);
        printf("%ld\n", trims ? before - resident_bytes() : before);
        fflush(stdout);
        return trims ? 0 : pause();
    }
    return 2;
}
#endif
