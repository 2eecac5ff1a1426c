/* roots CASE [wipe]: hides or loses blocks in one way. Those that are meant to be lost come from
 * lose(), and all others from hold(). */
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>

#include "../common/site.h"

enum { PAGE = 4096, MASK = 0x55555555 };

struct node {
    struct node *next, *other;
};

static void *volatile global;
static __thread void *volatile local;
static sem_t ready;

SITE static void *lose(size_t size) { return memset(keep(malloc(size)), 0, size); }
SITE static void *hold(size_t size) { return memset(keep(malloc(size)), 0, size); }

/* LeakSanitizer takes stale stack for roots, and so does any scan of a thread that is waiting. */
SITE static void wipe_stack(void) {
    char junk[32 << 10];
    keep(memset(junk, 0, sizeof junk));
}

static void *map(size_t size, int flags) {
    void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_ANONYMOUS | flags, -1, 0);
    CHECK(start != MAP_FAILED);
    return start;
}

static struct node *chain(void *(*make)(size_t), int count, size_t size) {
    struct node *head = NULL;
    for (int i = 0; i < count; i++) {
        struct node *node = make(size);
        node->next = head;
        if (head) head->other = node;
        head = node;
    }
    return head;
}

static struct node *tree(int depth) {
    struct node *node = lose(48);
    if (depth) *node = (struct node){tree(depth - 1), tree(depth - 1)};
    return node;
}

static pthread_t start(void *(*routine)(void *), void *argument) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, routine, argument) == 0);
    return thread;
}

static void start_and_wait(void *(*routine)(void *)) {
    start(routine, NULL);
    sem_wait(&ready);
}

static void rest(void) {
    wipe_stack();
    sem_post(&ready);
    for (;;) pause();
}

static void nothing(void) { free(hold(100)); }
static void single(void) { keep(lose(1000)); }
static void kept_list(void) { global = chain(hold, 1000, 40); }
static void lost_list(void) { keep(chain(lose, 1000, 40)); }
static void lost_tree(void) { keep(tree(5)); }

static void cut_list(void) {
    struct node *head = global = chain(hold, 5, 24);
    head->other = chain(lose, 7, 24);
    ((struct node *)keep(head))->other = NULL;
}

static void ring(void) {
    struct node *a = lose(32);
    struct node *b = lose(32);
    *a = (struct node){b, a};
    b->next = keep(a);
}

static void ring_under_a_later_block(void) {
    struct node *last = chain(lose, 3, 32);
    ((struct node *)lose(200))->next = last;
}

static void interior(void) {
    struct node *table = global = hold(3 * sizeof *table);
    table[0] = (struct node){(void *)((char *)hold(24) + 16), (void *)((char *)hold(900) + 899)};
    table[1] = (struct node){(void *)((char *)hold(9000) + 8500), hold(0)};
    table[2].next = (void *)((char *)hold(5 << 20) + (3 << 20));
}

static void at_the_end(void) { global = (char *)hold(64) + 64; }
static void past_the_end(void) { global = (char *)lose(64) + 65; }
static void disguised(void) { global = (void *)((uintptr_t)lose(72) ^ (uintptr_t)MASK << 20); }
static void no_size(void) { keep(lose(0)); }

static void unaligned(void) {
    void *block = lose(88);
    memcpy((char *)(global = hold(32)) + 3, &block, sizeof block);
}

static void only_in_freed_memory(void) {
    void *volatile *box = hold(400);
    box[20] = lose(136);
    free((void *)box);
}

static void beyond_a_shrunk_block(void) {
    void *volatile *box = hold(40);
    box[4] = lose(152);
    global = realloc((void *)box, 25);
}

static void under_a_huge_block(void) { ((void **)lose(1 << 20))[70000] = lose(168); }

static void aligned(void) {
    void *block;
    CHECK(posix_memalign(&block, PAGE, 100) == 0);
    *(void **)(global = block) = hold(30);
}

static void in_tls(void) { local = hold(184); }

static void in_key(void) {
    pthread_key_t key = 0;
    for (int i = 0; i < 40; i++) {
        CHECK(pthread_key_create(&key, NULL) == 0);
        pthread_setspecific(key, hold(24));
    }
}

static void in_environment(void) { putenv(strcpy(hold(40), "PATH=/nowhere")); }

static void in_library(void) {
    void *library = dlopen(getenv("ROOTS_LIBRARY"), RTLD_NOW);
    CHECK(library);
    ((void (*)(void *, void *))dlsym(library, "keep_both"))(hold(216), hold(232));
}

static void in_mapping(void) { *(void **)map(PAGE, MAP_PRIVATE) = hold(248); }
static void in_shared_mapping(void) { *(void **)map(PAGE, MAP_SHARED) = hold(264); }

static void in_huge_mapping(void) {
    char *start = map((size_t)64 << 30, MAP_PRIVATE | MAP_NORESERVE);
    *(void **)(start + ((size_t)41 << 30)) = hold(280);
}

static void in_read_only_data(void) {
    static void *page[PAGE / sizeof(void *)] __attribute__((aligned(PAGE))) = {page};
    page[1] = hold(296);
    CHECK(mprotect(page, PAGE, PROT_READ) == 0);
}

static void in_unmapped(void) {
    void **start = map(PAGE, MAP_PRIVATE);
    *start = lose(312);
    munmap(start, PAGE);
}

static void behind_a_guard_page(void) {
    char *block = global = aligned_alloc(PAGE, 3 * PAGE);
    *(void **)(block + 2 * PAGE) = hold(328);
    CHECK(mprotect(block, PAGE, PROT_NONE) == 0);
}

static void on_stack_at_exit(void) {
    void *volatile block = hold(344);
    exit(block == NULL);
}

static void at_underscore_exit(void) {
    keep(lose(360));
    _exit(0);
}

static void at_quick_exit_call(void) {
    keep(lose(368));
    quick_exit(0);
}

static void free_global(void) { free(global); }

static void freed_by_handler(void) {
    global = hold(376);
    atexit(free_global);
}

static void *wait_with_stack_root(void *unused) {
    void *volatile block = hold(392);
    local = hold(408);
    keep(lose(424));
    rest();
    return block ? unused : NULL;
}

static void in_waiting_thread(void) { start_and_wait(wait_with_stack_root); }

SITE static uintptr_t hold_disguised(size_t size) { return (uintptr_t)hold(size) ^ MASK; }

static volatile int in_place;

#ifdef __aarch64__
static void *spin_with_register_root(void *unused) {
    uintptr_t disguise = hold_disguised(440);
    wipe_stack();
    __asm__ volatile("eor %0, %0, %2; str %w3, %1; 1: b 1b"
                     : "+&r"(disguise), "=m"(in_place)
                     : "r"((uintptr_t)MASK), "r"(1));
    return unused;
}

/* In d8, which a callee would keep for its caller. */
static void *sleep_with_register_root(void *unused) {
    uintptr_t disguise = hold_disguised(456);
    wipe_stack();
    __asm__ volatile("eor x0, %1, %2; fmov d8, x0; str %w3, %0; 1: mov x0, #0; mov x1, #0;"
                     "mov x2, #0; mov x3, #0; mov x8, %4; svc #0; b 1b"
                     : "=m"(in_place)
                     : "r"(disguise), "r"((uintptr_t)MASK), "r"(1), "i"(SYS_ppoll)
                     : "x0", "x1", "x2", "x3", "x8", "d8");
    return unused;
}
#else
static void *spin_with_register_root(void *unused) {
    uintptr_t disguise = hold_disguised(440);
    wipe_stack();
    __asm__ volatile("xor %2, %0; movl $1, %1; 1: pause; jmp 1b"
                     : "+r"(disguise), "=m"(in_place)
                     : "i"(MASK));
    return unused;
}

static void *sleep_with_register_root(void *unused) {
    uintptr_t disguise = hold_disguised(456);
    wipe_stack();
    __asm__ volatile("xor %2, %0; movl $1, %1; 1: mov %3, %%eax; syscall; jmp 1b"
                     : "+b"(disguise), "=m"(in_place)
                     : "i"(MASK), "i"(SYS_pause)
                     : "rax", "rcx", "r11");
    return unused;
}
#endif

static void in_register(void *(*routine)(void *)) {
    start(routine, NULL);
    while (!in_place) usleep(100);
}

static void in_running_register(void) { in_register(spin_with_register_root); }
static void in_sleeping_register(void) { in_register(sleep_with_register_root); }

static void *leave_on_stack(void *unused) {
    void *volatile block = lose(472);
    local = lose(488);
    void *volatile *box = hold(400);
    box[20] = lose(504);
    free((void *)box);
    return block ? unused : NULL;
}

static void in_dead_thread(void) { pthread_join(start(leave_on_stack, NULL), NULL); }

static void *give_held(void *unused) { return unused ? NULL : hold(632); }
static void *give_lost(void *size) { return keep(lose((size_t)size)); }

static void await_other_threads(void) {
    for (struct stat tasks; stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink > 3;)
        usleep(1000);
}

static void in_unjoined_result(void) {
    global = (void *)start(give_held, NULL);
    await_other_threads();
}

static void in_dropped_results(void) {
    pthread_t joined = start(give_lost, (void *)648);
    pthread_detach(start(give_lost, (void *)664));
    await_other_threads();
    pthread_join(joined, NULL);
}

static void in_own_break(void) {
    for (int i = 0; i < 3; i++) {
        void *volatile *own = sbrk(PAGE);
        own[i] = hold(680);
        for (int j = 0; j < 3; j++) own[8 + j] = hold(100000); /* malloc moves the break too */
    }
}

static void in_returned_break(void) {
    global = hold(8);
    void *volatile *own = sbrk(64);
    own[4] = lose(696);
    CHECK(brk((void *)own) == 0);
}

static void *rest_with(void *argument) {
    void *volatile block = argument;
    rest();
    return block;
}

static void handed_to_new_threads(void) {
    for (int i = 0; i < 8; i++) start(rest_with, hold(520));
}

static void *outlive_main(void *first) {
    pthread_join((pthread_t)first, NULL);
    exit(0);
}

static void after_main_thread(void) {
    void *volatile block = lose(536);
    start(outlive_main, (void *)pthread_self());
    pthread_exit(block ? NULL : &ready);
}

static ucontext_t outer, inner;

static void suspend(void) {
    void *volatile block = hold(552);
    swapcontext(&inner, &outer);
    free(block);
}

static void in_coroutine(void) {
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = hold(64 << 10), .ss_size = 64 << 10};
    makecontext(&inner, suspend, 0);
    swapcontext(&outer, &inner);
}

static void in_child(void) {
    struct node *inherited = global = hold(32);
    keep(lose(568));
    pid_t child = fork();
    if (child) {
        waitpid(child, NULL, 0);
        return;
    }
    inherited->next = hold(584);
    keep(lose(600));
}

static void before_exec(void) {
    keep(lose(616));
    execl("/proc/self/exe", "roots", "single", NULL);
}

/* Steers the next large mapping into a hole across a multiple of 4 GiB, which it returns. */
static uintptr_t open_hole_at_a_boundary(size_t below, size_t above) {
    const size_t span = (size_t)1 << 32;
    char *reserved = mmap(NULL, 2 * span, PROT_NONE, MAP_ANONYMOUS | MAP_PRIVATE, -1, 0);
    uintptr_t boundary = ((uintptr_t)reserved + below) / span * span + span;
    CHECK(reserved != MAP_FAILED && munmap((void *)(boundary - below), below + above) == 0);
    return boundary;
}

SITE static uintptr_t lose_across_a_boundary(void) {
    const size_t size = 128 << 20, reach = size / 2 + (4 << 20);
    uintptr_t boundary = open_hole_at_a_boundary(reach, reach);
    CHECK(boundary - (uintptr_t)lose(size) < size);
    return boundary;
}

static void behind_half_a_pointer(void) {
    volatile uintptr_t stale = lose_across_a_boundary() + 1;
    wipe_stack();
    exit(stale == 0);
}

/* For a thread's arena glibc maps 128 MiB, and keeps the part that starts on a multiple of 64. */
static void *wait_with_roots_at_a_boundary(void *unused) {
    uintptr_t boundary = open_hole_at_a_boundary(32 << 20, 120 << 20);
    mallopt(M_MMAP_THRESHOLD, 8 << 20);
    char *volatile in_small = (char *)hold(712) + 16;
    local = (char *)hold(728) + 700;
    char *volatile in_large = (char *)hold(4 << 20) + 64;
    CHECK((uintptr_t)in_small - boundary < 2 * PAGE && (uintptr_t)in_large - boundary < 2 * PAGE);
    rest();
    return unused;
}

static void in_arena_at_a_boundary(void) { start_and_wait(wait_with_roots_at_a_boundary); }

// clang-format off
#define CASE(name) {#name, name}
static const struct { const char *name; void (*run)(void); } cases[] = {
    CASE(nothing), CASE(single), CASE(kept_list), CASE(lost_list), CASE(lost_tree), CASE(cut_list),
    CASE(ring), CASE(ring_under_a_later_block), CASE(interior), CASE(at_the_end),
    CASE(past_the_end),
    CASE(disguised), CASE(no_size), CASE(unaligned), CASE(only_in_freed_memory),
    CASE(beyond_a_shrunk_block), CASE(under_a_huge_block), CASE(aligned), CASE(in_tls),
    CASE(in_key), CASE(in_environment), CASE(in_library), CASE(in_mapping),
    CASE(in_shared_mapping), CASE(in_huge_mapping), CASE(in_read_only_data), CASE(in_unmapped),
    CASE(behind_a_guard_page), CASE(on_stack_at_exit), CASE(at_underscore_exit),
    CASE(at_quick_exit_call), CASE(freed_by_handler), CASE(in_waiting_thread),
    CASE(in_dead_thread), CASE(handed_to_new_threads), CASE(after_main_thread),
    CASE(in_coroutine), CASE(in_child), CASE(before_exec), CASE(in_unjoined_result),
    CASE(in_dropped_results), CASE(in_own_break), CASE(in_returned_break),
    CASE(behind_half_a_pointer), CASE(in_arena_at_a_boundary),
    CASE(in_running_register), CASE(in_sleeping_register),
};
// clang-format on

int main(int count, char **arguments) {
    sem_init(&ready, 0, 0);
    for (size_t i = 0; count > 1 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(cases[i].name, arguments[1]) != 0) continue;
        cases[i].run();
        if (count > 2) wipe_stack();
        return 0;
    }
    return EINVAL;
}
