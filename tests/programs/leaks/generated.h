/* What the programs of support/leak_programs.py are made from. Each numbers its blocks, and keeps
 * their addresses inverted, so that only the pointers which it plants lead anywhere. */
#pragma once
#include <dlfcn.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "../common/site.h"

enum { SLOTS = 256, STACK_SIZE = 512 << 10, MAPPING_SIZE = 2 << 20 };
typedef volatile uintptr_t slot;

static slot inverted[SLOTS], usable[SLOTS], global[SLOTS], *planted;
static __thread slot local[SLOTS];
static char static_stack[STACK_SIZE] __attribute__((aligned(4096)));
static sem_t ready;

#define BLOCK(n) (~inverted[n])
#define WORDS(n) ((slot *)BLOCK(n))
#define LAST_USABLE(n) WORDS(n)[usable[n] / sizeof(slot) - 1]
#define TAGGED(pointer, tag) ((pointer) | (uintptr_t)(tag) << 48)

/* Asked at once: later, mimalloc 3.0 can give an aligned block more than it has. */
static inline void number(int n, void *block) {
    inverted[n] = ~(uintptr_t)block;
    usable[n] = malloc_usable_size(block);
}

static inline slot *map(size_t size, int flags, int fd) {
    void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, 0);
    CHECK(start != MAP_FAILED);
    return start;
}

static inline slot *map_private(int flags) {
    return map(MAPPING_SIZE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1);
}

static inline int new_file(void) {
    int fd = open(".", O_RDWR | O_TMPFILE, 0600);
    if (fd < 0) fd = memfd_create("table", 0);
    CHECK(fd >= 0 && ftruncate(fd, MAPPING_SIZE) == 0);
    return fd;
}

static inline void *aligned(size_t alignment, size_t size) {
    void *block;
    CHECK(posix_memalign(&block, alignment, size) == 0);
    return block;
}

/* Far below the frames that are live at the end, in whose gaps a stale word would be a true root.
 */
SITE static void run_deep(void (*work)(void)) {
    char room[64 << 10];
    keep(room);
    work();
    keep(room);
}

SITE static void *run_and_end(void *work) {
    ((void (*)(void))work)();
    return keep(NULL);
}

static inline void run_in_thread(void (*work)(void), void *stack, size_t guard_size) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    CHECK((stack ? pthread_attr_setstack(&attributes, stack, STACK_SIZE)
                 : pthread_attr_setguardsize(&attributes, guard_size)) == 0);
    CHECK(pthread_create(&thread, &attributes, run_and_end, (void *)work) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
}

static inline void run_in_coroutine(void (*work)(void)) {
    ucontext_t caller, context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = (void *)map_private(0), .ss_size = MAPPING_SIZE};
    context.uc_link = &caller;
    makecontext(&context, work, 0);
    swapcontext(&caller, &context);
    munmap(context.uc_stack.ss_sp, MAPPING_SIZE);
}

/* `plant` stores pointers in `planted`, which is on this thread's stack, and in `local`. */
SITE static void *plant_and_wait(void *plant) {
    slot held[SLOTS] = {0};
    planted = held;
    run_deep((void (*)(void))plant);
    sem_post(&ready);
    for (;;) pause();
}

/* Its stack is of a size that no dead thread's has, so it starts with no stale words. */
static inline void start_holder(void (*plant)(void)) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    CHECK(pthread_create(&thread, &attributes, plant_and_wait, (void *)plant) == 0);
    sem_wait(&ready);
}

static void exit_in_handler(int signal_number) { exit(signal_number != SIGTERM); }

static inline void exit_on_signal_stack(void *stack) {
    CHECK(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = STACK_SIZE}, NULL) == 0);
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = exit_in_handler, .sa_flags = SA_ONSTACK},
              NULL);
    raise(SIGTERM);
}

static void *exit_in_thread(void *unused) { exit(unused != NULL); }

static inline void exit_from_thread(void) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    CHECK(pthread_create(&thread, &attributes, exit_in_thread, NULL) == 0);
    for (;;) pause();
}
